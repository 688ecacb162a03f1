# Parameters for the simulated G1. docs/ros-interfaces.md lists all of them, with their defaults.

/**/bridge:
  ros__parameters:
    allow_takeover: true
    trust_tick: true
    # A simulator that the machine has paused has not lost its cable.
    state_timeout: 2.0

/**/safety:
  ros__parameters:
    allow_arming: true
    auto_arm: true
    state_timeout: 2.0
