# The ground ahead, as a policy takes it. It is sent at 50 Hz, and not while the ground is level.

float64 time  # RobotState.time of the pose that it was taken at

# m above the mean of those within 0.2 m of the pelvis: 0.12 m to the left and then to the right,
# every 5 cm from 0.2 m behind to 0.8 m ahead
float32[42] heights
