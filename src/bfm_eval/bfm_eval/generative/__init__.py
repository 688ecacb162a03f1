"""The `generative` row: partial goals and motion tokens."""
