"""Feeds what a bag recorded to the controller and the monitor again."""
