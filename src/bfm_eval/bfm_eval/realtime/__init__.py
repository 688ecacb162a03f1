"""Real-time measurements with real processes. docs/safety.md gives the methods."""
