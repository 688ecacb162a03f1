guard:
  description: Raises the fists in a boxer's guard
  uses: arms
  also: up raise both
  say: [(fight|boxing|boxer|combat|karate|defensive|martial arts) (stance|pose|position), (fists|dukes) up, raise your fists, ready to fight]
  pose: {arms: guard}
punch:
  description: Throws a straight punch
  uses: body
  side: right
  say: [throw a cross]
  also: throw hand fist air straight forward karate boxing hard
  keyframes: [{in: 0.5, arms: guard, waist_yaw: -0.15}, {in: 0.3, left: guard, right: punch, waist_yaw: 0.4}, {in: 0.15, left: guard, right: punch, waist_yaw: 0.4}, {in: 0.35, arms: guard}, {in: 0.5}]
jab:
  description: Throws a quick jab
  uses: arms
  side: left
  also: throw hand fist air straight forward punch boxing
  keyframes: [{in: 0.5, arms: guard}, {in: 0.25, right: guard, left: punch}, {in: 0.1, right: guard, left: punch}, {in: 0.25, arms: guard}, {in: 0.5}]
hook:
  description: Throws a hook
  uses: body
  side: right
  say: [hook punch]
  also: throw hand fist air boxing
  keyframes: [{in: 0.5, arms: guard}, {in: 0.3, left: guard, right: hook_wide, waist_yaw: -0.3}, {in: 0.35, left: guard, right: hook_in, waist_yaw: 0.5}, {in: 0.4, arms: guard}, {in: 0.5}]
uppercut:
  description: Throws an uppercut
  uses: body
  side: right
  say: [upper cut]
  also: throw hand fist air punch boxing
  keyframes: [{in: 0.5, arms: guard}, {in: 0.35, left: guard, right: upper_low, waist_yaw: -0.3, height: 0.72}, {in: 0.35, left: guard, right: upper_high, waist_yaw: 0.35}, {in: 0.4, arms: guard}, {in: 0.5}]
block:
  description: Blocks high with a forearm
  uses: arms
  side: left
  say: [parry, (defend|protect|shield) yourself]
  also: hand high karate punch attack head
  keyframes: [{in: 0.4, arms: guard}, {in: 0.35, left: block, right: chambered}, {times: 2, loop: [{in: 0.3, left: block, right: chambered}]}, {in: 0.7}]
karate_chop:
  description: Chops down with one hand
  uses: arms
  side: right
  say: [chop, knife hand]
  also: hand air strike
  keyframes: [{in: 0.7, right: chop_high, left: square}, {in: 0.3, right: chop_low, left: chambered}, {in: 0.4, right: chop_low, left: chambered}, {in: 0.6}]
duck:
  description: Ducks quickly and comes up again
  uses: body
  say: [take cover]
  also: down low head
  keyframes: [{in: 0.55, height: 0.56, waist_pitch: 0.35, arms: guard}, {times: 2, loop: [{in: 0.25, height: 0.56, waist_pitch: 0.35, arms: guard}]}, {in: 0.8}]
dodge:
  description: Slips to one side of a punch
  uses: body
  side: right
  say: [evade|weave]
  also: punch side
  keyframes: [{in: 0.4, arms: guard}, {in: 0.4, arms: guard, waist_roll: 0.4, height: 0.7}, {in: 0.25, arms: guard, waist_roll: 0.4, height: 0.7}, {in: 0.4, arms: guard}, {in: 0.5}]
kick:
  description: Kicks forward
  uses: body
  side: left
  also: throw leg front forward air karate high push out
  clip: Male2_G17_PushKickLeft
  cut: [1.7, 3.8]
  scale: 0.8  # at full size, the standing foot skids on a slippery floor
shadow_box:
  description: Shadow-boxes
  uses: body
  say: [box|shadowbox|spar, punch (combo|combination)]
  also: throw air boxer
  clip: "14_02"
  cut: [0.5, 8.0]
  scale: 0.85  # to stay on the floor that a real robot is given by default
karate:
  description: Shows karate blocks, punches and a chop
  uses: body
  say: [kata, martial arts, kung fu]
  also: everyone form
  keyframes:
    - {in: 0.8, arms: chambered, height: 0.66}
    - {in: 0.35, left: block, right: chambered, height: 0.66}
    - {in: 0.35, left: block, right: chambered, height: 0.66}
    - {in: 0.35, right: block, left: chambered, height: 0.66}
    - {in: 0.35, right: block, left: chambered, height: 0.66}
    - times: 2
      loop:
        - {in: 0.35, left: punch, right: chambered, height: 0.66, waist_yaw: -0.25}
        - {in: 0.25, left: punch, right: chambered, height: 0.66, waist_yaw: -0.25}
        - {in: 0.35, right: punch, left: chambered, height: 0.66, waist_yaw: 0.25}
        - {in: 0.25, right: punch, left: chambered, height: 0.66, waist_yaw: 0.25}
    - {in: 0.5, right: chop_high, left: square, height: 0.7}
    - {in: 0.3, right: chop_low, left: chambered, height: 0.64}
    - {in: 0.4, right: chop_low, left: chambered, height: 0.64}
    - {in: 0.9}
fencing:
  description: Fences with an imaginary foil
  uses: body
  say: [sword (fight|play), en garde]
  clip: B_Fence1
  cut: [13.0, 21.0]
