"""The quality-of-service profiles of the stack's topics."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

RELIABLE = QoSProfile(depth=10)
NEWEST = QoSProfile(depth=1)  # a late reader skips to the present
EVERY = QoSProfile(depth=2000)  # a late reader catches up
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HISTORY = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)  # for a late recorder

# A best-effort reader matches either kind of writer, and spares it the acknowledgements: for
# topics that other people publish, and for the control path, where a message sent again is too old.
ANY_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
ANY_RECENT = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)
# A tenth of a second of a G1's topics, which is longer than the bridge may be held up.
ANY_FROM_ROBOT = QoSProfile(depth=128, reliability=ReliabilityPolicy.BEST_EFFORT)
ANY_EVERY = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
