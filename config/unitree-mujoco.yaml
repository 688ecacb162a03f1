# Parameters for stock unitree_mujoco, behind the `adapter` node: see docs/unitree-mujoco.md.

/**/bridge:
  ros__parameters:
    lower_on_exit: false
    trust_tick: true
    # A busy laptop should not damp it.
    command_timeout: 0.5
    patience: 3.0

/**/controller:
  ros__parameters:
    allow_latents: true
    free_floor: 0.0

/**/safety:
  ros__parameters:
    any_model: true
    auto_arm: true
    get_up: true
    lower_on_exit: false
    require_remote: false
    patience: 3.0
    max_latency: 0.0
