# Parameters for the simulated G1. docs/ros-interfaces.md lists all of them, with their defaults.

/**/sim:
  ros__parameters:
    # Half a G1's rate, to spare a laptop.
    state_period_ms: 2
    grace: 4.0

/**/bridge:
  ros__parameters:
    trust_tick: true
    lower_on_exit: false
    # A busy machine slows the simulator. Its `grace` must be longer than each node's patience.
    patience: 3.0
    state_timeout: 2.0

/**/controller:
  ros__parameters:
    allow_latents: true
    # The collision guard minds the scene, and beyond that the floor has no end.
    free_floor: 0.0
    patience: 2.0

/**/safety:
  ros__parameters:
    any_model: true
    auto_arm: true
    get_up: true
    lower_on_exit: false
    patience: 3.0
    state_timeout: 2.0
    # A busy laptop should still start.
    max_latency: 0.0
