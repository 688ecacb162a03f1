"""The `bfm` command, and the launcher that sets up what each command needs."""
