"""Training of the motion tokeniser, the transformer over its tokens, and its adapters."""
