"""The command line, and the node list that it shares with the launch files."""
