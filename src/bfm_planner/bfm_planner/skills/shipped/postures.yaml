relax:
  description: Returns to the quiet stand
  uses: body
  say: [at ease, (lower|drop|rest|uncross|unfold) your (arms|arm|leg|guard), (arms|arm|leg) down, stand (straight|tall|upright|naturally|at attention),
    straighten|straighten up, neutral|default, let your arms hang, normal (pose|position|stance|posture), reset your (pose|posture), arms (at|by) your sides, stand on (both|two) feet, (put|bring) (them|it|both) down, lower (them|it)]
  also: go left right back again both return up to normal floor
  seconds: 1.0
  held: false
  pose: {}
hands_up:
  description: Holds both arms overhead
  uses: arms
  say: [raise your arms, raise both arm, arms (up|overhead|high|in the air|to the sky|above your head|over your head), surrender, reach for the (sky|stars|ceiling), reach (up|overhead), (stick|put) them up]
  also: both two throw stretch straight all way fully
  pose: {arms: up}
raise_hand:
  description: Holds one arm overhead
  uses: arms
  side: right
  say: [arm (up|overhead|high|in the air|to the sky|above your head|over your head), volunteer]
  also: single one throw stretch straight stick reach ceiling all way
  pose: {right: up}
t_pose:
  description: Holds both arms out to the sides
  uses: arms
  say: [tpose, t, (spread|extend|open|outstretch) your arms, arms (out|wide|apart|sideways|laterally|to the side|to the sides|outward), scarecrow|airplane|aeroplane]
  also: both stretch straight raise stick horizontally horizontal shoulder height level letter form
  pose: {arms: out}
arms_forward:
  description: Holds both arms straight out in front
  uses: arms
  say: [arms (out forward|in front|out in front|out front), (extend|reach) your arms (forward|in front), zombie|mummy]
  also: both stretch straight raise stick horizontally shoulder height level
  pose: {arms: forward}
hands_on_hips:
  description: Puts both hands on the hips
  uses: arms
  say: [hands (hip|hips|waist), akimbo, superhero|hero|superman, power pose]
  also: both rest
  pose: {arms: on_hip}
cross_arms:
  description: Folds the arms in front of the chest
  uses: arms
  say: [fold your arms]
  also: both chest front across
  pose: {left: folded_under, right: folded_top}
hands_on_head:
  description: Puts both hands on the head
  uses: arms
  say: [hands (on top of|behind) your head]
  also: both rest
  pose: {arms: on_head}
hands_behind_back:
  description: Holds both hands behind the back
  uses: arms
  say: [hands behind you, parade rest]
  also: both clasp
  pose: {arms: at_back}
hand_on_heart:
  description: Lays a hand on the chest
  uses: arms
  side: right
  say: [hand (heart|chest), touch your (chest|heart), pledge]
  pose: {right: heart}
flex:
  description: Flexes both arms like a bodybuilder
  uses: arms
  say: [muscles|guns|biceps|bodybuilder|strongman]
  also: everyone arms both off guns those double
  pose: {arms: flexed}
pray:
  description: Holds the palms together
  uses: arms
  say: [prayer|namaste, press your palms together, (join|clasp) your hands]
  also: chest front both greeting
  pose: {arms: prayer}
crouch:
  description: Crouches and stays low
  uses: legs
  while_walking: true
  say: [(get|stay|go|keep) low, bend your knees, hunker|hunch, get down, lower (yourself|your body|your hips), squat (position|hold), hold a squat, get lower]
  also: down way floor both close drop sink
  pose: {height: 0.56}
one_leg:
  description: Stands on one leg; the side is that of the standing leg
  uses: legs
  side: right
  say: [(stand|balance) on your leg, balance, flamingo, one legged, single leg]
  pose: {left_hip_pitch: -0.7, left_knee: 1.4}
raise_leg:
  description: Holds one knee up
  uses: legs
  side: left
  say: [raise your knee, pick up your leg, (knee|leg) up, leg off the floor]
  also: one air high forward
  pose: {left_hip_pitch: -0.8, left_knee: 1.4}
lean_forward:
  description: Leans forward
  uses: body
  say: [(tilt|tip) forward, lean in, look down, look at (the floor|your feet)]
  also: torso upper body head
  pose: {hip_pitch: -0.4, knee: 0.35, waist_pitch: 0.3}
lean_back:
  description: Leans back
  uses: body
  say: [(lean|tilt|tip|bend|arch) (back|backward), look up, look at the (ceiling|sky), tilt up]
  also: torso upper body head
  pose: {hip_pitch: -0.05, knee: 0.4, waist_pitch: -0.35}
lean_sideways:
  description: Leans to one side
  uses: body
  side: left
  say: [(lean|tilt|tip|bend) sideways, (lean|tilt) to one side]
  also: torso upper body side head
  pose: {waist_roll: -0.4, left_shoulder_roll: 0.5}
look:
  description: Turns the torso to one side, with the feet still
  uses: body
  side: left
  say: [(look|glance|peek|twist) sideways, (turn|twist|rotate) your (head|torso|waist|upper|chest|shoulders) sideways, look over your shoulder]
  also: body
  pose: {waist_yaw: 0.8}
touch_toes:
  description: Bends over and reaches toward the toes
  uses: body
  say: [bend (over|down|forward|at the waist), (reach|touch) (the floor|your feet|your toes|your knees), reach down, stoop, forward fold]
  also: hands both hips
  pose: {hip_pitch: -1.5, knee: 0.8, waist_pitch: 0.45, shoulder_pitch: -1.3, elbow: 1.3}
sit:
  description: Sits down on the floor, and stays there
  uses: floor
  held: true
  say: [seat|seated]
  also: down floor back butt bottom plop drop
  keyframes:
    - {in: 1.2, pelvis_pitch: 0.68, hip_pitch: -1.94, hip_roll: 0.35, knee: 2.13, ankle_pitch: -0.78, shoulder_pitch: -0.6, shoulder_roll: 0.5, elbow: 1.07}
    - {in: 0.8, pelvis_pitch: 0.4, hip_pitch: -2.1, hip_roll: 0.3, knee: 2.5, ankle_pitch: -0.8, waist_pitch: 0.25, shoulder_pitch: 0.45, shoulder_roll: 0.4, elbow: 0.9}
    - {in: 0.8, pelvis_pitch: -0.07, hip_pitch: -2.48, hip_roll: 0.08, knee: 2.14, ankle_pitch: -0.64, waist_pitch: 0.45, shoulder_pitch: 1.1, shoulder_roll: 0.23, elbow: 1.3}
    - {in: 1.2, pelvis_pitch: 0.06, hip_pitch: -2.06, hip_roll: 0.33, knee: 1.14, ankle_pitch: 0.44, waist_pitch: 0.44, shoulder_pitch: -0.45, shoulder_roll: 0.35, elbow: 1.14}
    - {in: 0.8, pelvis_pitch: 0.06, hip_pitch: -2.06, hip_roll: 0.33, knee: 1.14, ankle_pitch: 0.44, waist_pitch: 0.44, shoulder_pitch: -0.45, shoulder_roll: 0.35, elbow: 1.14}
lie_down:
  description: Lies down on its back, and stays there
  uses: floor
  held: true
  say: [lie, play dead, get (down on|on|on your back on) the floor, recline|supine]
  also: floor back flat drop
  keyframes:
    - {in: 1.2, pelvis_pitch: 0.68, hip_pitch: -1.94, hip_roll: 0.35, knee: 2.13, ankle_pitch: -0.78, shoulder_pitch: -0.6, shoulder_roll: 0.5, elbow: 1.07}
    - {in: 0.8, pelvis_pitch: 0.4, hip_pitch: -2.1, hip_roll: 0.3, knee: 2.5, ankle_pitch: -0.8, waist_pitch: 0.25, shoulder_pitch: 0.45, shoulder_roll: 0.4, elbow: 0.9}
    - {in: 0.8, pelvis_pitch: -0.07, hip_pitch: -2.48, hip_roll: 0.08, knee: 2.14, ankle_pitch: -0.64, waist_pitch: 0.45, shoulder_pitch: 1.1, shoulder_roll: 0.23, elbow: 1.3}
    - {in: 1.2, pelvis_pitch: 0.06, hip_pitch: -2.06, hip_roll: 0.33, knee: 1.14, ankle_pitch: 0.44, waist_pitch: 0.44, shoulder_pitch: -0.45, shoulder_roll: 0.35, elbow: 1.14}
    - {in: 0.5, pelvis_pitch: 0.06, hip_pitch: -2.06, hip_roll: 0.33, knee: 1.14, ankle_pitch: 0.44, waist_pitch: 0.44, shoulder_pitch: -0.45, shoulder_roll: 0.35, elbow: 1.14}
    - {in: 1.4, pelvis_pitch: -1.1, hip_pitch: -1.2, hip_roll: 0.14, knee: 1.4, ankle_pitch: 0.3, waist_pitch: 0.29, shoulder_pitch: 1.0, shoulder_roll: 0.5, elbow: 0.0}
    - {in: 1.0, pelvis_pitch: -1.55, hip_pitch: -0.25, hip_roll: 0.12, knee: 0.5, ankle_pitch: 0.2, shoulder_pitch: 0.1, shoulder_roll: 0.45, elbow: 1.2}
    - {in: 0.8, pelvis_pitch: -1.55, hip_pitch: -0.25, hip_roll: 0.12, knee: 0.5, ankle_pitch: 0.2, shoulder_pitch: 0.1, shoulder_roll: 0.45, elbow: 1.2}
get_up:
  description: Gets up from the floor or from a crouch
  uses: body
  say: [(stand|come|hop) up, rise|arise, (get|back) (on|to|onto) your feet, up you (get|go|come), on your feet, (pick|raise) yourself up, get off the floor, return to standing]
  also: back straight tall from again crouch
  seconds: 1.0
  held: false
  pose: {}
