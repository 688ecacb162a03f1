"""The labels of a motion, and the words for them. Trained parts store a copy."""

from bfm_core.generative.text import Vocabulary

ACTIVITIES = (
    *("idle", "walk", "run", "jump", "crouch", "dance", "ballet", "martial arts", "punch"),
    *("kick", "gesture", "wave", "exercise", "mime", "balance", "reach"),
)
MANNERS = (
    *("forward", "backward", "sideways", "turn", "left", "right", "in place"),
    *("slow", "fast", "arms up"),
)

# Each line's labels, and the phrases that stand for them. A phrase's first word may be inflected.
_PHRASES = {
    ("idle",): "idle, stand, stand still, wait, rest, relax, sway, look around, fidget, loiter",
    ("walk",): "walk, stroll, wander, pace, march, stride, roam, amble, step",
    ("run",): "run, jog, trot",
    ("run", "fast"): "sprint, dash",
    ("jump",): "jump, hop, leap, skip, bounce",
    ("crouch",): "crouch, squat, duck, crouch down, squat down, get low",
    ("dance",): "dance, dancer, boogie, groove, bust a move, party, disco, salsa, hip hop",
    ("dance", "ballet"): "ballet, ballerina, pirouette, arabesque",
    (
        "martial arts",
    ): "martial arts, martial art, martial artist, fight, fighter, karate, kung fu, "
    "kata, spar, combat, taekwondo",
    ("martial arts", "punch"): "punch, box, boxer, shadow box, shadow boxing, shadowbox, jab, "
    "uppercut, strike",
    ("martial arts", "kick"): "kick, roundhouse",
    ("gesture",): "gesture, gesticulate, talk, tell a story, chat, explain",
    ("gesture", "wave"): "wave, wave hello, signal, direct traffic",
    ("exercise",): "exercise, work out, workout, warm up, stretch, jumping jacks, jumping jack, "
    "calisthenics, aerobics",
    ("mime",): "mime, pantomime, animal",
    ("balance",): "balance, on one leg, on one foot",
    ("reach",): "reach, reach up, reach out, wash windows, wipe, bend over",
    ("forward",): "forward, ahead, straight, straight ahead",
    ("backward",): "backward, back, in reverse, retreat",
    ("sideways",): "sideways, side, to the side, strafe",
    ("walk", "sideways"): "sidestep, side step",
    ("turn",): "turn, spin, rotate, circle, in circles, in a circle, turn around, spin around",
    ("turn", "left"): "anticlockwise, counterclockwise, counter clockwise",
    ("turn", "right"): "clockwise",
    ("left",): "left",
    ("right",): "right",
    ("in place",): "in place, on the spot",
    ("slow",): "slow, slowly, gentle, gently, calm, calmly, leisurely",
    ("fast",): "fast, quick, quickly, brisk, briskly, energetic, energetically, lively, wildly, "
    "vigorously",
    ("arms up",): "arms up, hands up, arms raised, hands raised, raised arms, raise your arms, "
    "arms overhead, hands overhead",
    (): "a, an, the, some, and, while, with, to, of, like, is, are, it, its, your, his, her, "
    "person, someone, somebody, man, woman, human, robot, please, do, does, perform, practise, "
    "practice, show, me, us, throw, make, keep, go, start, move, motion, movement, around, about, "
    "bit, little, very, freely, improvise, freestyle, anything, something, whatever, you, want, "
    "their, routine, just, now, act, imitate",
}

VOCABULARY = Vocabulary(
    ACTIVITIES + MANNERS,
    {phrase: labels for labels, phrases in _PHRASES.items() for phrase in phrases.split(", ")},
)
