"""Tools that watch the stack and never command it."""
