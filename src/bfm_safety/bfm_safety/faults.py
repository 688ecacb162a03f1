"""The one table from fault to response. The names are public: they appear in diagnostics."""

from enum import Enum, IntEnum


class Response(IntEnum):
    """Each includes those before it. Damping drops a humanoid, so it is the last resort."""

    WARN = 0
    REFUSE = 1  # to arm; a robot that is armed goes on
    HOLD = 2  # the monitor balances the robot on its own standing prompt, and prompts are refused
    LOWER = 3  # to the ground under control, then damp until reset
    DAMP = 4  # at once, until reset


WARN, REFUSE, HOLD, LOWER, DAMP = Response
_THEN_RESET = ", then run `bfm reset`"


class Fault(Enum):
    """The response, what went wrong, and the operator's next step."""

    # The operator
    ESTOP = DAMP, "emergency stop", "make the robot safe" + _THEN_RESET
    STOP_BUTTON = DAMP, "the remote's stop button was pressed", "release it" + _THEN_RESET
    DISARM = DAMP, "disarmed by the operator", "to start again, run `bfm reset`"
    REST = LOWER, "told to rest", "to start again, run `bfm reset`"
    SHUTDOWN = LOWER, "the stack was told to exit", "keep clear until the robot is down"

    # The link to the robot
    BAD_STATE = WARN, "damaged states were dropped", "check the cable"
    STATE_GAP = HOLD, "the robot's states paused", "check the cable and the CPU's load"
    STALE_STATE = DAMP, "no state from the robot", "check its power and cable; run `bfm doctor`"
    FROZEN_STATE = DAMP, "the robot's state is frozen", "restart the robot" + _THEN_RESET
    INVALID_STATE = DAMP, "a state held NaN or infinity", "stop whatever else sends robot_state"
    IDLE_RIVAL = REFUSE, "another node could write to the robot's topics", "stop that node"
    RIVAL_COMMANDS = LOWER, "something else sends lowcmd", "stop that program, or restart the robot"
    RIVAL_STATES = LOWER, "a second sender of lowstate", "stop the simulator or bag on this domain"
    WRONG_MACHINE = REFUSE, "the model does not fit this robot", "use a model made for its type"
    NO_RELEASE = DAMP, "the built-in controller did not let go", "run `bfm doctor`"
    NO_EFFECT = LOWER, "the motors do not follow the commands", "check the motor and waist lock"
    TORQUE_MISMATCH = WARN, "an ankle's or the waist's torque is off", "run `bfm doctor`"
    COMMAND_DELAY = HOLD, "the motors act on commands late", "check the network and the CPU's load"
    LONG_DELAY = LOWER, "the motors act too late to balance", "check the network and the CPU's load"

    # The processes
    LATE_COMMAND = WARN, "the monitor stood in for a late command", "free the computer's CPU"
    SLOW_LOOP = REFUSE, "commands come slowly", "free the CPU, and turn off power saving"
    CONTROLLER_SILENT = HOLD, "no commands from the controller", "start or activate it"
    BRIDGE_LOST = DAMP, "the bridge stopped", "see that it runs again" + _THEN_RESET
    BRIDGE_TIMEOUT = DAMP, "the bridge timed out and damped", "free the CPU" + _THEN_RESET
    MONITOR_RESTARTED = DAMP, "the safety monitor was restarted", "read its log" + _THEN_RESET

    # The commands
    LIMITED_COMMAND = WARN, "a command was cut to the limits", "ask for a gentler motion"
    BAD_COMMAND = HOLD, "the controller sent an invalid command", "restart it; check its model"
    TARGET_JUMP = HOLD, "the controller's targets jumped", "check the prompt and the model"
    FROZEN_COMMAND = HOLD, "the controller repeats one command", "restart it"

    # The body
    OVERSPEED = HOLD, "a joint is too fast", "ask for a gentler motion"
    OUT_OF_RANGE = LOWER, "a joint reads far past its range", "calibrate it" + _THEN_RESET
    GETTING_UP = HOLD, "the robot fell, and is getting up", "keep clear"
    FALL = DAMP, "the robot fell, or is on the ground", "inspect it and hoist it" + _THEN_RESET
    FEET_UNLOADED = REFUSE, "the feet do not carry the robot", "lower it until the rope is slack"
    POSE_MISSED = REFUSE, "a joint did not reach the start pose", "free it; check the waist lock"

    # The motors, the battery and the remote
    SUSTAINED_TORQUE = WARN, "a motor has worked hard for long", "change the pose, or rest"
    MOTOR_WARM = WARN, "a motor is warm", "run `bfm rest` soon"
    MOTOR_HOT = LOWER, "a motor is hot", "let it cool" + _THEN_RESET
    MOTOR_OVERHEATED = LOWER, "a motor has overheated", "let it cool" + _THEN_RESET
    MOTOR_GLITCH = WARN, "a motor reported a passing fault", "if it repeats, check the battery"
    MOTOR_FAULT = LOWER, "a motor reports a fault", "switch the robot off, and inspect the motor"
    BATTERY_UNKNOWN = WARN, "the battery does not report", "watch its lights"
    BATTERY_LOW = WARN, "the battery is low", "finish soon"
    BATTERY_EMPTY = LOWER, "the battery is nearly empty", "change it" + _THEN_RESET
    REMOTE_LOST = HOLD, "the remote is not connected", "switch it on, and press R1"

    def __init__(self, response: Response, cause: str, next_step: str) -> None:
        self.response, self.cause, self.next_step = response, cause, next_step

    @property
    def label(self) -> str:
        return self.name.lower()

    def describe(self, detail: str) -> str:
        return f"{self.cause}: {detail}" if detail else self.cause


# Other faults latch only if they come while the robot is driven; before that they refuse arming.
ALWAYS_LATCHED = {Fault.ESTOP, Fault.STOP_BUTTON, Fault.DISARM, Fault.MONITOR_RESTARTED}

Findings = dict[Fault, str]  # each with its particulars, such as the joint and the value
