"""Where the robot is and what is around it, from its own sensors."""
