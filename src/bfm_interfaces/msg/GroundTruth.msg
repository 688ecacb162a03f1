# The simulator's true state, for tests and reports. No node acts on it.

float64 time      # s of simulated time
float64[36] qpos  # pelvis x y z, quaternion w x y z, joints in motor order
float64[35] qvel  # world linear, body angular, joints
bool fallen
