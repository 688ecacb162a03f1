# Position targets and gains for the 29 motors: torque = kp (q - measured q) - kd measured dq.

float64 time    # RobotState.time of the state that this answers
bool damping    # let the robot sink; the fields below are then ignored
float32[29] q   # rad
float32[29] kp  # N m / rad
float32[29] kd  # N m s / rad
