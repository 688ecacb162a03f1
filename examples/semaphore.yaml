# A skill of your own. Its file's name is its name; docs/skills.md describes the format.
#
#   mkdir -p ~/.local/share/bfm/skills && cp examples/semaphore.yaml ~/.local/share/bfm/skills
#   ./bfm run "send a flag signal"

format_version: 1
description: Signals with both arms, as with flags
uses: arms
say: [send a flag signal]
keyframes:
  - {in: 1.0, arms: out}
  - times: 2
    loop:
      - {in: 0.8, left: out_high, right: out_low}
      - {in: 0.8, left: out_low, right: out_high}
  - {in: 1.0}
