"""What the generative models are told: captions, their vocabulary, and users' lessons."""
