# What the control path knows of the robot, once per control period. Joints are in motor order.

uint8 BUILT_IN=0   # Unitree's own controller has the motors
uint8 COMMANDED=1  # the motors follow the approved commands
uint8 DAMPED=2     # the safety monitor asked for damping
uint8 TIMED_OUT=3  # the bridge damps because commands or states stopped

builtin_interfaces/Time stamp
float64 time              # s on the robot's clock, which never jumps; time-outs use it
uint8 control             # one of the constants above
uint8 mode_machine        # Unitree's number for the machine type
float32[4] quat           # pelvis orientation, w x y z; the heading is arbitrary
float32[3] gyro           # rad/s, pelvis frame
float32[3] accelerometer  # m/s^2, pelvis frame, gravity included
float32[29] q             # rad
float32[29] dq            # rad/s
float32[29] tau           # N m, as the motors estimate it
