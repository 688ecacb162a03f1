# Parameters for the simulated G1. docs/ros-interfaces.md lists all of them, with their defaults.

/**/bridge:
  ros__parameters:
    trust_tick: true
    lower_on_exit: false
    # A simulator that the machine has paused has not lost its cable.
    state_timeout: 2.0

/**/controller:
  ros__parameters:
    allow_latents: true

/**/safety:
  ros__parameters:
    any_model: true
    auto_arm: true
    get_up: true
    lower_on_exit: false
    state_timeout: 2.0
    # A busy laptop should still start.
    max_latency: 0.0
