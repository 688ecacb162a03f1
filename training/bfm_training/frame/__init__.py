"""What every training run shares: settings, checkpoints, the log, and several processes."""
