"""Turns prompts into latents, and latents into joint targets."""
