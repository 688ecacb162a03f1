# Parameters for a real G1. docs/ros-interfaces.md lists all of them, with their defaults.
#
# Releasing Unitree's controller ends its balancing, and bfm has no start-up sequence for hardware
# yet. So the stack only reads the robot: it has no /lowcmd publisher, and `arm` is refused.

/**/bridge:
  ros__parameters:
    allow_takeover: false

/**/safety:
  ros__parameters:
    allow_arming: false
