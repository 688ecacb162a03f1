# Position targets and gains for the 29 motors: torque = kp (q - measured q) - kd measured dq.

float64 time     # RobotState.time of the state that this answers
float32[29] q    # rad
float32[29] kp   # N m / rad
float32[29] kd   # N m s / rad
bool damping     # let the robot sink; the fields above are then ignored. Only the monitor sets it
bool floor_work  # the prompt sits, lies or bends over on purpose, so being down is not a fall
