"""The task of `distill` and `refine`: follow random prompts, through switches, pushes and falls."""
