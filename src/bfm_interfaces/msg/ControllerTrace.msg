# What one control step knew beside its state, for `bfm report` and `bfm replay`.
# It is sent only while something listens.

uint32 step     # counted from 0 since the model was loaded
uint64 state    # fingerprint of the RobotState that it answered
uint64 command  # fingerprint of the JointCommand that it sent

float64[] z            # the latent that it followed
bool floor_work
float32[] target_pose  # rad; the 29 joint angles that z asks for, if the model can tell

# What chose the next latent.
float64[3] velocity  # forward and left in m/s, and yaw in rad/s, as asked for; NaN if none was
bool prompted        # a prompt is running
bool streamed        # the latent is not one that a prompt could be encoded to again
uint8[] prompt       # the serialised Prompt goal that began now; without arrays if they are huge

# Twice a second, so that a replay can start anywhere.
string model_hash
string memory  # JSON: the policy's, after this step
