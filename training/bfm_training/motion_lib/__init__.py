"""The motions that the model is trained to follow: captured, generated and still."""
