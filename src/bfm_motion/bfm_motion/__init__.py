"""Motion tooling: readers, retargeting, checks, repair and conversion."""
