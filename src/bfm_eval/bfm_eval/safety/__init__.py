"""The fault campaign. docs/safety.md gives its method."""
