# config/policy/wbc/params/policy.onnx of github.com/wbc-mjlab/wbc-g1-deploy, at 1ab6e63.
format: bfm-policy-contract
format_version: 1
name: wbc-tracker
licence: Apache-2.0; trained mainly on LAFAN1, which is for non-commercial use only
kind: tracker
prompts: [motion, goal]
control_rate: 50
mode_machines: [5]
joint_order: unitree

inputs:
  obs:
    - {term: reference_torso_height, ahead: 0, scale: 1}
    - {term: reference_torso_linear_velocity, ahead: 0, scale: 1}
    - {term: reference_torso_angular_velocity, ahead: 0, scale: 1}
    - {term: reference_torso_gravity, ahead: 0, scale: 1}
    - {term: reference_joint_angles, ahead: 0, minus: 0, scale: 1}
    - {term: gyro, scale: 1}
    - {term: gravity, scale: 1}
    - term: joint_angles
      minus:
        all: 0
        hip_pitch: -0.1
        knee: 0.3
        ankle_pitch: -0.2
        shoulder_pitch: 0.35
        left_shoulder_roll: 0.18
        right_shoulder_roll: -0.18
        elbow: 0.87
      scale: 1
    - {term: joint_speeds, scale: 1}
    - {term: previous_clipped_action, scale: 1}

action:
  output: actions
  clip: 10  # without it, the policy diverges once the robot has fallen
  scale:
    all: 0.559625
    hip: 0.518303
    hip_roll: 0.330480
    knee: 0.330480
    waist_yaw: 0.518303
    wrist_pitch: 0.128141
    wrist_yaw: 0.128141
  offset: reference
  clip_to_range: false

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
