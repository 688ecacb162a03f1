"""The node list that `bfm` and the launch files share, and how to start and reach a stack."""
