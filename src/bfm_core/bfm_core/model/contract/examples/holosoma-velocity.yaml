# fastsac_g1_29dof.onnx of github.com/amazon-far/holosoma, at fc600e7.
format: bfm-policy-contract
format_version: 1
name: holosoma-velocity
licence: Apache-2.0
kind: velocity
prompts: [velocity]
velocity_limits: {vx: [-1, 1], vy: [-1, 1], yaw_rate: [-1, 1]}
control_rate: 50
mode_machines: [5]
joint_order: unitree

inputs:
  actor_obs:
    - {term: previous_action, scale: 1}
    - {term: gyro, scale: 0.25}
    - {term: command_yaw_rate, scale: 1}
    - {term: command_vx, scale: 1}
    - {term: command_vy, scale: 1}
    # Left and right. Its clock ticks before the first step, and rests at half a stride.
    - {term: gait_cos, period: 1.0, phases: [0.02, 0.52], rest_below: 0.01, at_rest: -1}
    - term: joint_angles
      minus: &pose
        all: 0
        hip_pitch: -0.312
        knee: 0.669
        ankle_pitch: -0.363
        shoulder_pitch: 0.2
        left_shoulder_roll: 0.2
        right_shoulder_roll: -0.2
        elbow: 0.6
      scale: 1
    - {term: joint_speeds, scale: 0.05}
    - {term: gravity, scale: 1}
    - {term: gait_sin, period: 1.0, phases: [0.02, 0.52], rest_below: 0.01, at_rest: 0}

action: {output: action, clip: none, scale: 0.25, offset: *pose, clip_to_range: false}

# Each rotor as an overdamped 10 Hz spring: kp = armature (20 pi)^2, kd = 4 armature 20 pi.
kp:
  all: 14.250623098688912
  hip: 40.17923847366999
  hip_roll: 99.098427782326
  knee: 99.098427782326
  ankle: 28.501246197377824
  waist: 28.501246197377824
  waist_yaw: 40.17923847366999
  wrist_pitch: 16.77832748185191
  wrist_yaw: 16.77832748185191
kd:
  all: 0.9072228433183532
  hip: 2.5578897651010553
  hip_roll: 6.3088018536769574
  knee: 6.3088018536769574
  ankle: 1.8144456866367065
  waist: 1.8144456866367065
  waist_yaw: 2.5578897651010553
  wrist_pitch: 1.0681415022205298
  wrist_yaw: 1.0681415022205298
