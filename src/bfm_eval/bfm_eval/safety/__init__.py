"""The fault campaign. docs/safety-tests.md gives its method."""
