# What the control path knows of the robot, once per control period. Joints are in motor order.

uint8 BUILT_IN=0   # the bridge has not taken the motors from Unitree's own controller
uint8 COMMANDED=1  # the motors follow the approved commands
uint8 DAMPED=2     # the safety monitor asked for damping
uint8 TIMED_OUT=3  # the bridge damps because commands or states stopped

builtin_interfaces/Time stamp
float64 time              # s on the robot's clock, which never jumps; time-outs use it
float32[4] quat           # pelvis orientation, w x y z; the heading is arbitrary
float32[3] gyro           # rad/s, pelvis frame
float32[3] accelerometer  # m/s^2, pelvis frame, gravity included
float32[29] q             # rad
float32[29] dq            # rad/s
float32[29] tau           # N m, as the motors estimate it
float32[29] targets       # rad, as last written to the motors; valid while COMMANDED
float32 battery           # percent; NaN if the battery has not reported for 5 s

# Totals since the bridge started.
uint32 bad_states      # dropped for their CRC, size or content
uint32 rival_states    # dropped because their tick belongs to another sender
uint32 rival_commands  # seen on lowcmd, and not the bridge's own

uint32[29] motor_faults        # Unitree's motorstate bits; 0 when healthy
int16[29] casing_temperature   # degrees C
int16[29] winding_temperature  # degrees C
uint16 buttons                 # the remote's, pressed at any time since the last message
bool remote                    # the remote is connected
bool closing                   # the bridge was told to exit, and waits for the robot to be lowered
uint8 control                  # one of the constants above
uint8 mode_machine             # Unitree's number for the machine type
