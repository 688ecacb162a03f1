"""Training of the models that emit latents: motion inpainting and motion tokens."""
