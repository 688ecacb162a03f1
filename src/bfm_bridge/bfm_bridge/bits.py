"""What the bits of Unitree's state mean: the motors' faults, and the remote's buttons."""

_MOTOR_BITS = {
    0x1: "over-current",
    0x2: "brief over-voltage",
    0x4: "sustained over-voltage",
    0x8: "brief under-voltage",
    0x10: "chip hot",
    0x20: "MOSFET hot",
    0x40: "MOSFET temperature abnormal",
    0x80: "casing hot",
    0x100: "casing temperature abnormal",
    0x200: "winding hot",
    0x400: "rotor encoder 1",
    0x800: "rotor encoder 2",
    0x1000: "output encoder",
    0x2000: "calibration data",
    0x4000: "unexpected reset",
    0x8000: "locked",
    0x10000: "chip check",
    0x20000: "calibration mode",
    0x40000: "link check",
    0x80000: "old driver",
    0x40000000: "saw the host time out",
    0x80000000: "not answering the host",
}
PASSING_MOTOR_BITS = 0x2 | 0x8 | 0x40000000  # the motor goes on working

_BUTTON_NAMES = "R1 L1 Start Select R2 L2 F1 F2 A B X Y up right down left"
BUTTONS = {name: 1 << bit for bit, name in enumerate(_BUTTON_NAMES.split())}
BUTTON_BYTES = slice(2, 4)  # of LowState.wireless_remote, little-endian
FIRMWARE_STOP = BUTTONS["L2"] | BUTTONS["B"]  # the robot then damps by itself


def motor_fault_names(bits: int) -> str:
    present = (1 << bit for bit in range(32) if bits >> bit & 1)
    return ", ".join(_MOTOR_BITS.get(bit, f"unknown bit {bit:#x}") for bit in present)
