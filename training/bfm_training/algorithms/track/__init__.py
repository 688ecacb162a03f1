"""`bfm train track`: a motion tracker, learned by PPO from the motions alone."""
