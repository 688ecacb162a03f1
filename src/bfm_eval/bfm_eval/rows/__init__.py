"""One module for each kind of row of the benchmark table."""
