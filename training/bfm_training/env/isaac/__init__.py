"""Importing this package registers the Isaac Lab environments with gymnasium."""

import gymnasium

MOTORS_ID, PROMPTED_ID = "Bfm-G1-Motors-Direct-v0", "Bfm-G1-Prompted-Direct-v0"


def register() -> None:
    """Also serves as the `--external_callback` of Isaac Lab's own commands."""
    if MOTORS_ID in gymnasium.registry:
        return
    gymnasium.register(
        id=MOTORS_ID,
        entry_point="bfm_training.sim.isaac.motors_env:G1MotorsEnv",
        disable_env_checker=True,
        kwargs={"env_cfg_entry_point": "bfm_training.sim.isaac.motors_env:G1MotorsEnvCfg"},
    )
    gymnasium.register(
        id=PROMPTED_ID,
        entry_point="bfm_training.tasks.isaac_lab:G1PromptedEnv",
        disable_env_checker=True,
        kwargs={
            "env_cfg_entry_point": "bfm_training.tasks.isaac_lab:G1PromptedEnvCfg",
            "rsl_rl_cfg_entry_point": "bfm_training.env.isaac.rsl_rl_cfg:G1PromptedPpoCfg",
            "default_agent": "rsl_rl",
        },
    )


register()
