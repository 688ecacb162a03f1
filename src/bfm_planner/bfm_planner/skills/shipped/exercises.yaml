squat:
  description: Squats and rises again
  uses: legs
  say: [knee bend]
  also: down low air bodyweight up and drop sink knees
  keyframes: [{in: 1.1, height: 0.48}, {in: 0.3, height: 0.48}, {in: 1.1}]
jump:
  description: Hops on the spot, on both feet
  uses: body
  say: [hop|leap]
  also: up and down air straight vertical high joy both feet
  reward: airborne() * upright() * move()
  seconds: 1.5
  held: false
jumping_jack:
  description: Does a jumping jack, with little or no hop
  uses: body
  say: [star jump, jacks|jumpingjack]
  clip: "14_14"
  cut: [0.3, 1.6]
march:
  description: Marches on the spot
  uses: legs
  say: [(walk|step) in place, high knees, mark time, (stomp|stamp) your feet]
  also: soldier
  keyframes:
    - {times: 4, loop: [{in: 0.3, left_hip_pitch: -0.8, left_knee: 1.4}, {in: 0.3}, {in: 0.3, right_hip_pitch: -0.8, right_knee: 1.4}, {in: 0.3}]}
jog_in_place:
  description: Jogs on the spot
  uses: body
  say: [(run|jog|sprint) in place]
  clip: "14_14"
  cut: [4.6, 7.2]
stretch:
  description: Stretches both arms up, then out
  uses: arms
  say: [limber|loosen, warm up, warmup|yawn]
  also: arms out muscles morning it up tall overhead
  keyframes: [{in: 0.8, arms: flexed}, {in: 0.7, arms: up}, {times: 2, loop: [{in: 0.6, arms: up}]}, {in: 1.0, arms: out_back}, {in: 0.4, arms: out_back}, {in: 0.9}]
side_stretch:
  description: Reaches overhead and bends to each side
  uses: body
  say: [stretch (your sides|sideways), side bends, (bend|lean) from side to side]
  also: left right from both
  keyframes:
    - {in: 1.2, waist_roll: -0.4, right: overhead, left: on_hip}
    - {in: 0.6, waist_roll: -0.4, right: overhead, left: on_hip}
    - {in: 1.6, waist_roll: 0.4, left: overhead, right: on_hip}
    - {in: 0.6, waist_roll: 0.4, left: overhead, right: on_hip}
    - {in: 1.2}
twist:
  description: Twists the torso from side to side
  uses: body
  say: [(rotate|turn|swivel) your (torso|waist|trunk|upper)]
  also: side from back and forth hips around torso waist trunk upper body
  keyframes:
    - {in: 0.7, waist_yaw: 0.7, arms: wing_high}
    - {times: 2, loop: [{in: 0.9, waist_yaw: -0.7, arms: wing_high}, {in: 0.9, waist_yaw: 0.7, arms: wing_high}]}
    - {in: 0.7}
sway:
  description: Sways from side to side
  uses: body
  say: [rock, shift your weight]
  also: left right side from back and forth fro hips torso
  keyframes:
    - {in: 0.6, waist_roll: -0.3, arms: out_low}
    - {times: 2, loop: [{in: 1.0, waist_roll: 0.3, arms: out_low}, {in: 1.0, waist_roll: -0.3, arms: out_low}]}
    - {in: 0.6}
bounce:
  description: Bounces at the knees
  uses: legs
  say: [bob]
  also: up and down knees
  keyframes:
    - {times: 4, loop: [{in: 0.35, height: 0.68}, {in: 0.35}]}
arm_circles:
  description: Circles the outstretched arms
  uses: arms
  say: [(circle|rotate|roll|spin|windmill) your arms]
  also: both around
  keyframes:
    - {in: 0.7, arms: out_under}
    - {times: 3, loop: [{in: 0.28, arms: out_front}, {in: 0.28, arms: out_high}, {in: 0.28, arms: out_back}, {in: 0.28, arms: out_under}]}
    - {in: 0.7}
bicep_curl:
  description: Curls both forearms
  uses: arms
  say: [(arm|arms) curl, curls, bend your (elbows|arms)]
  also: both
  keyframes: [{in: 0.8, elbow: -0.7, shoulder_pitch: -0.1}, {in: 0.2, elbow: -0.7, shoulder_pitch: -0.1}, {in: 0.8}]
