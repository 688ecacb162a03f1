"""The G1 in Isaac Lab. Importing this package registers its environments with gymnasium."""

import gymnasium

MOTORS_ID = "Bfm-G1-Motors-Direct-v0"

gymnasium.register(
    id=MOTORS_ID,
    entry_point=f"{__name__}.motors_env:G1MotorsEnv",
    disable_env_checker=True,
    kwargs={"env_cfg_entry_point": f"{__name__}.motors_env:G1MotorsEnvCfg"},
)
