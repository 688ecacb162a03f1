"""How latents are played, by the controller and by the preview that simulates it beforehand."""
