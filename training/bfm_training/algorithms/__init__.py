"""How the encoder and the policy are trained."""
