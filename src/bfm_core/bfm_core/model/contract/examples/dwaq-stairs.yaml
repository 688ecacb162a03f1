# LeggedLabDeploy/policy/g1_dwaq_phase/policy.pt of github.com/liuyufei-nubot/G1DWAQ_Lab, at a3afa5c,
# exported to ONNX with the ports obs and actions.
format: bfm-policy-contract
format_version: 1
name: dwaq-stairs
licence: BSD-3-Clause
kind: velocity
prompts: [velocity]
velocity_limits: {vx: [-0.5, 1], vy: [-0.5, 0.5], yaw_rate: [-1, 1]}
control_rate: 50
mode_machines: [5]
joint_order: isaaclab

inputs:
  obs:
    - lags: [4, 3, 2, 1, 0]
      fill: first
      history:
        - {term: gyro, scale: 1}
        - {term: gravity, scale: 1}
        - {term: command_vx, scale: 1}
        - {term: command_vy, scale: 1}
        - {term: command_yaw_rate, scale: 1}
        - term: joint_angles
          minus: &pose
            all: 0
            hip_pitch: -0.2
            knee: 0.42
            ankle_pitch: -0.23
            shoulder_pitch: 0.35
            left_shoulder_roll: 0.18
            right_shoulder_roll: -0.18
            elbow: 0.87
          scale: 1
        - {term: joint_speeds, scale: 1}
        - {term: previous_action, scale: 1}
        - {term: gait_sin, period: 0.8, phases: [0, 0.5], rest_below: 0, at_rest: 0}
        - {term: gait_cos, period: 0.8, phases: [0, 0.5], rest_below: 0, at_rest: 1}

action: {output: actions, clip: none, scale: 0.25, offset: *pose, clip_to_range: false}

kp: {all: 200, hip_roll: 150, hip_yaw: 150, ankle: 20, shoulder: 100, shoulder_yaw: 50, elbow: 50, wrist: 40}
kd: {all: 2, hip: 5, knee: 5, waist: 5}
