"""The two released checkpoints. Their tensors have the same shapes; their gains differ."""

from dataclasses import replace

from bfm_core.model.bfm_zero.conventions import Conventions
from bfm_core.robot import per_joint

# As the authors run it on their robot.
_SOFT_WAIST = Conventions(
    default_pose=per_joint(0, hip_pitch=-0.1, knee=0.3, ankle_pitch=-0.2),
    action_scale=per_joint(
        0.438578,
        hip_pitch=0.222001,
        hip_roll=0.222002,
        hip_yaw=0.547547,
        knee=0.350662,
        waist_yaw=0.547547,
        wrist_pitch=0.074501,
        wrist_yaw=0.074501,
        left_wrist_yaw=0.074669,
    ),
    kp=per_joint(
        14.2506,
        hip=99.0984,
        hip_yaw=40.1792,
        knee=99.0984,
        ankle=28.5012,
        waist=28.5012,
        waist_yaw=40.1792,
        wrist_pitch=16.7783,
        wrist_yaw=16.7783,
    ),
    kd=per_joint(
        0.9072,
        hip=6.3088,
        hip_yaw=2.5579,
        knee=6.3088,
        ankle=1.8145,
        waist=1.8145,
        waist_yaw=2.5579,
        wrist_pitch=1.0681,
        wrist_yaw=1.0681,
    ),
    mode_machines=(11, 15),  # 29 joints, with the stronger hip pitch motors
    history_lag=0,
    clip_to_range=True,
    released_references=True,
    tracking_weights=(1.0, 0.8, 0.64),
)

# As the authors' training code runs it. A unit of action asks for a quarter of the motor's torque.
_WAIST = per_joint(0, waist=1)
_HARD_KP = (1 - _WAIST) * _SOFT_WAIST.kp + _WAIST * 300
_EFFORT = per_joint(
    25, hip=139, hip_yaw=88, knee=139, ankle=50, waist=50, waist_yaw=88, wrist_pitch=5, wrist_yaw=5
)
_HARD_WAIST = replace(
    _SOFT_WAIST,
    action_scale=0.25 * _EFFORT / _HARD_KP,
    kp=_HARD_KP,
    kd=(1 - _WAIST) * _SOFT_WAIST.kd + _WAIST * 5,
    history_lag=1,
    clip_to_range=False,
    tracking_weights=(1.0,) * 8,
)

RELEASES = {"soft-waist": _SOFT_WAIST, "hard-waist": _HARD_WAIST}
