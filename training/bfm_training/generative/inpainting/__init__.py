"""Motion inpainting: a conditional VAE over the policy's latents, trained by masked distillation."""
