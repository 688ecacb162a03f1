"""The model's networks, all symmetric between left and right by construction."""
