"""Motion inpainting: the robot is given only part of a motion, and fills in the rest."""
