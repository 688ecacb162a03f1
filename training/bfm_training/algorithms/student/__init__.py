"""`distill` and `refine`: the latent-prompted student, as which the shipped model was made."""
