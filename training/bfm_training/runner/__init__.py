"""What training runs share: settings, checkpoints, the log, several processes, the optimiser."""
