"""The monitor that every motor command passes through."""
