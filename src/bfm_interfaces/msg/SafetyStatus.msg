# The safety monitor's state, published when it changes.

uint8 DISARMED=0  # no command passes; waiting for "prepare" or "arm"
uint8 ARMED=1     # the model balances the robot and takes prompts
uint8 STOPPED=2   # damping, latched until "reset"
uint8 HOLDING=3   # balancing, but refusing prompts until the fault has gone
uint8 LOWERING=4  # going down to the ground under control, and then STOPPED
uint8 RAMPING=5   # moving to the start pose, in the harness
uint8 READY=6     # holding the start pose, without balancing; waiting for "arm"

uint8 state
string reason
string next_step  # what the operator should do now
string fault      # name of the fault that explains the state, if one does
string[] faults   # names of all that are present
bool needs_ramp   # "prepare" must come before "arm", as on a real robot
