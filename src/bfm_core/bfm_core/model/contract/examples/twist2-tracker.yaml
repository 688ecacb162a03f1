# assets/ckpts/twist2_1017_25k.onnx of github.com/amazon-far/TWIST2, at d5c7108.
format: bfm-policy-contract
format_version: 1
name: twist2-tracker
licence: MIT; trained partly on AMASS and OMOMO, which are for research only
kind: tracker
prompts: [motion, goal]
control_rate: 50
mode_machines: [5]
joint_order: unitree

inputs:
  input:
    - lags: [0, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]  # now, then the ten steps before, oldest first
      fill: first
      history:
        - &travel {term: reference_pelvis_linear_velocity, axes: xy, ahead: 0, scale: 1}
        - &height {term: reference_pelvis_height, ahead: 0, scale: 1}
        - &lean {term: reference_pelvis_roll_pitch, ahead: 0, scale: 1}
        - &turn {term: reference_pelvis_angular_velocity, axes: z, ahead: 0, scale: 1}
        - &joints {term: reference_joint_angles, ahead: 0, minus: 0, scale: 1}
        - {term: gyro, scale: 0.25}
        - {term: roll_pitch, scale: 1}
        - term: joint_angles
          minus: &pose
            all: 0
            hip_pitch: -0.2
            knee: 0.4
            ankle_pitch: -0.2
            left_shoulder_roll: 0.4
            right_shoulder_roll: -0.4
            elbow: 1.2
          scale: 1
        - {term: joint_speeds, scale: {all: 0.05, ankle: 0}}
        - {term: previous_action, scale: 1}
    - *travel
    - *height
    - *lean
    - *turn
    - *joints

action: {output: output, clip: 10, scale: 0.5, offset: *pose, clip_to_range: false}

kp: {hip: 100, knee: 150, ankle: 40, waist: 150, shoulder: 40, elbow: 40, wrist: 20}
kd: {hip: 2, knee: 4, ankle: 2, waist: 4, shoulder: 5, elbow: 5, wrist: 1}
