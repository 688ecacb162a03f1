"""What the robots practise, and how roughly they are handled."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Regimen:
    """Times are in control steps."""

    shares: tuple[float, ...] = (0.66, 0.15, 0.14, 0.05)  # of motions, gaits, poses and get-ups
    prompt_steps: tuple[int, int] = (100, 350)  # between switches
    steady_switches: float = 0.0  # share of switches from a gait or a pose that must lead to one
    push_steps: int = 200  # between pushes, on average
    push_speed: tuple[float, float] = (0.0, 1.2)  # m/s; 0.6 of that during a motion
    calm_share: float = 0.0  # of prompts, which are never pushed
