"""The robot in a browser, and the controls to drive it with."""
