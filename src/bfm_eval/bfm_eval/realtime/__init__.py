"""Real-time measurements with real processes. docs/real-time.md gives the methods."""
