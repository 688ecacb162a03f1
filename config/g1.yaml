# Parameters for a real G1. docs/ros-interfaces.md lists all of them. The nodes' defaults are
# already the careful ones; these are the ones that you are most likely to look for.

/**/controller:
  ros__parameters:
    allow_latents: false
    free_floor: 1.5

/**/safety:
  ros__parameters:
    auto_arm: false
    get_up: false
    min_foot_load: 0.6
    require_remote: true
    stop_button: B

/**/recorder:
  ros__parameters:
    lower_on_exit: true
