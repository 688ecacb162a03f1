# Parameters for stock unitree_mujoco, behind the `adapter` node: see docs/unitree-mujoco.md.

/**/bridge:
  ros__parameters:
    lower_on_exit: false
    command_timeout: 0.5  # a busy laptop should not damp it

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
    bridge_timeout: 0.5
    max_latency: 0.0
