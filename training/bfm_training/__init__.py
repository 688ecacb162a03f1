"""Makes and measures bfm models."""
