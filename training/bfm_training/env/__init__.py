"""The training environment: simulated robots that are prompted, pushed and rewarded."""
