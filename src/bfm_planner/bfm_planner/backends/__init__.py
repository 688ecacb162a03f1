"""Optional servers in place of the grammar: a language model, or a GR00T policy."""
