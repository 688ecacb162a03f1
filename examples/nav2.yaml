# For nav2.launch.py. With no map or localisation, everything is in odom.

bt_navigator:
  ros__parameters:
    global_frame: odom
    robot_base_frame: base_link
    odom_topic: odom

controller_server:
  ros__parameters:
    controller_frequency: 20.0
    odom_topic: odom
    controller_plugins: [FollowPath]
    FollowPath:  # it faces where it walks, and so does the camera
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.6
      min_approach_linear_velocity: 0.2
      rotate_to_heading_angular_vel: 1.0

planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      allow_unknown: true

behavior_server:
  ros__parameters:
    global_frame: odom
    local_frame: odom
    robot_base_frame: base_link

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.33
      rolling_window: true
      width: 4
      height: 4
      resolution: 0.05
      plugins: [seen, inflation]
      seen:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /obstacles
        map_subscribe_transient_local: false
      inflation:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.33
      rolling_window: true
      width: 16
      height: 16
      resolution: 0.05
      plugins: [seen, inflation]
      seen:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /obstacles
        map_subscribe_transient_local: false
      inflation:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
