"""One reader per family of file formats, and the detection that they share."""
