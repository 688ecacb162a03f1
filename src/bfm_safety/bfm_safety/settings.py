"""The safety monitor's parameters. The defaults are those for a real robot."""

from dataclasses import dataclass

from bfm_bridge.bits import BUTTONS
from bfm_core.errors import InputError
from bfm_ros.settings import setting


@dataclass(frozen=True)
class Settings:
    model: str = setting("", "Folder of the controller's bundle; empty for the shipped one")
    standby_model: str = setting(
        "", "Folder of the monitor's own bundle; empty for the shipped one"
    )
    auto_arm: bool = setting(False, "Arm, with no ramp, whenever the checks pass: for simulators")
    any_model: bool = setting(
        False, "Accept a controller's model that was made for another type of G1: for simulators"
    )
    shadow: bool = setting(
        False, "Arm by itself and have no lowcmd publisher, beside a shadow bridge"
    )
    get_up: bool = setting(False, "After a fall, get up unasked instead of damping")
    require_remote: bool = setting(True, "A remote that is not connected is a fault")
    min_foot_load: float = setting(0.6, "Share of its weight that the feet must carry to arm")
    stop_button: str = setting("B", "The remote's button that damps the robot")
    lower_on_exit: bool = setting(True, "When told to exit, first lower the robot")
    lockstep: bool = setting(False, "The robot is a simulator that waits for each command")
    patience: float = setting(0.0, "Seconds for which a simulator may wait for a late node")
    controller_timeout: float = setting(0.25, "Hold after this many seconds of late commands")
    bridge_timeout: float = setting(0.065, "Damp after this many seconds without the bridge")
    state_timeout: float = setting(1.0, "Damp after this many seconds without a state")
    max_latency: float = setting(
        0.01, "Refuse to arm if commands take longer, in s; 0 for no limit"
    )

    def __post_init__(self) -> None:
        if self.stop_button not in BUTTONS:
            raise InputError(f"safety: stop_button must be one of {', '.join(BUTTONS)}")
