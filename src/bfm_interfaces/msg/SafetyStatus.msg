# The safety monitor's state, published when it changes.

uint8 DISARMED=0  # no command passes; waiting for "arm"
uint8 ARMED=1     # commands pass, limited
uint8 STOPPED=2   # damping, latched until "reset"

uint8 state
string reason
