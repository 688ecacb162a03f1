"""Where users add the tasks of their own adapters."""
