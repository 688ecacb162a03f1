"""The steps that need to see: find, go to, face and point at a thing."""
