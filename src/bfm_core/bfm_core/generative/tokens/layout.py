"""What a token is. A frame of them stands for the latents of FRAME_STEPS control steps.

The tokeniser gives a frame's code: scalars that are each a whole number below LEVELS. Two in a
row make a token, the first as its less significant digit.
"""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array

PART = "tokens"  # its folder in a bundle
ENCODER, DECODER, TRANSFORMER = "encoder.onnx", "decoder.onnx", "transformer.onnx"
ADAPTERS = f"{PART}/adapters"  # holds a part for each
BRANCHES = ("down", "up", "scale", "shift")  # an adapter's arrays, which the transformer takes

FRAME_STEPS = 5
FRAME_RATE = robot.CONTROL_RATE / FRAME_STEPS  # Hz
LEVELS = 16
VOCABULARY_SIZE = LEVELS**2
DECODED_FRAMES = 3  # the decoder reads a frame and those before it, so that latents join up
RECENT_FRAMES = 2  # that the transformer reads at each position
PROPRIO = 6 + 2 * robot.NUM_JOINTS

# What a part's manifest must state for this code to run its graphs.
LAYOUT = {
    "frame_steps": FRAME_STEPS,
    "levels": LEVELS,
    "decoded_frames": DECODED_FRAMES,
    "recent_frames": RECENT_FRAMES,
    "senses": ["gyro", "gravity", "joint_angles", "joint_speeds"],
}


def to_tokens(codes: Array) -> Array:
    """(..., 2 K) to (..., K)."""
    return (codes[..., ::2] + LEVELS * codes[..., 1::2]).astype(np.uint8)


def to_codes(tokens: Array) -> Array:
    """(..., K) to (..., 2 K), in float32 as the graphs take them."""
    digits = np.stack([tokens % LEVELS, tokens // LEVELS], axis=-1)
    return digits.reshape(*tokens.shape[:-1], -1).astype(np.float32)


def proprio_of(quat: Array, gyro: Array, q: Array, dq: Array) -> Array:
    """(PROPRIO,): all that the transformer is told of the robot."""
    return np.concatenate([gyro, rotations.gravity(quat), q, dq], dtype=np.float32)
