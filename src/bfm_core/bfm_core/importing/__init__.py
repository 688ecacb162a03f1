"""Makes bundles of other people's models. docs/importing.md is the manual."""
