"""Where the robot is, from its own sensors."""
