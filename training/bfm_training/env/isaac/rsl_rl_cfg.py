"""Ordinary PPO settings for Isaac Lab's own trainer: a starting point, and not tuned."""

from isaaclab.utils import configclass
from isaaclab_rl.rsl_rl import RslRlMLPModelCfg, RslRlOnPolicyRunnerCfg, RslRlPpoAlgorithmCfg


@configclass
class G1PromptedPpoCfg(RslRlOnPolicyRunnerCfg):
    experiment_name = "bfm_g1_prompted"
    num_steps_per_env = 24
    max_iterations = 10_000
    save_interval = 250
    obs_groups = {"actor": ["policy"], "critic": ["critic"]}  # noqa: RUF012 (configclass copies it)
    actor = RslRlMLPModelCfg(
        hidden_dims=[768, 512, 256],
        activation="elu",
        obs_normalization=True,
        distribution_cfg=RslRlMLPModelCfg.GaussianDistributionCfg(init_std=0.5),
    )
    critic = RslRlMLPModelCfg(hidden_dims=[512, 256], activation="elu", obs_normalization=True)
    algorithm = RslRlPpoAlgorithmCfg(
        gamma=0.98,
        lam=0.95,
        learning_rate=5e-4,
        schedule="adaptive",
        desired_kl=0.01,
        clip_param=0.2,
        entropy_coef=0.002,
        num_learning_epochs=5,
        num_mini_batches=4,
        value_loss_coef=1.0,
        use_clipped_value_loss=True,
        max_grad_norm=1.0,
    )
