"""FB-CPR: forward-backward representations, kept close to unlabelled motions by a discriminator."""
