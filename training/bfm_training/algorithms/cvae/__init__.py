"""Motion inpainting: a conditional VAE over latents, trained by masked distillation."""
