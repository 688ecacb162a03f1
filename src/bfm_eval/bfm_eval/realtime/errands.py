"""A plan of 50 mixed steps and ten minutes, in real time in the furnished room, with perception."""

import time
from collections.abc import Iterator
from dataclasses import replace

from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message
from std_msgs.msg import String
from tqdm import tqdm
from visualization_msgs.msg import MarkerArray

from bfm_bringup.vision import prepare_vision
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.rig import BenchOptions, Tap, running
from bfm_eval.realtime.soak import Witness
from bfm_interfaces.action import Instruct
from bfm_interfaces.msg import GroundTruth
from bfm_ros import qos, surroundings
from bfm_sim.scene import ROOM

# Each round ends in the open.
ROUND = (
    "go to the blue box, point at the red chair, go to the red ball, wave, turn left, "
    "walk 2 m with your hands up, dance for 20 s, face the sofa, do a squat, box for 20 s"
)
ROUNDS = 5
STEPS, MINUTES = 50, 10.0


def errands(plan: BenchOptions) -> Iterator[Figure]:
    prepare_vision()
    text = f"{ROUND}, and repeat that {ROUNDS} times"
    with running(replace(plan, options=replace(plan.options, scene=ROOM))) as rig:
        rig.client.wait_until_standing()
        witness, touched = Witness(rig), list[String]()
        rig.client.node.create_subscription(String, "sim/touched", touched.append, qos.HISTORY)
        looks = Tap(rig.quiet_node, MarkerArray, surroundings.OBJECTS_TOPIC)
        maps = Tap(rig.quiet_node, OccupancyGrid, surroundings.MAP_TOPIC)
        truth = Tap(rig.quiet_node, GroundTruth, "sim/truth")
        look_count = map_count = 0
        clocks: list[tuple[float, float]] = []  # the simulator's and the system's
        start, cpu = time.monotonic(), sum(map(rig.cpu_seconds, rig.stack.processes))
        with tqdm(total=STEPS, leave=False, disable=None, unit="step") as progress:

            def show(feedback: Instruct.Feedback) -> None:
                progress.update(feedback.step - progress.n)

            sent = rig.client.send(Instruct, "instruct", Instruct.Goal(text=text), show)
            result = sent.result
            while not result.done():
                rig.pause(1.0)
                witness.look()
                look_count += len(list(looks.take()))
                map_count += len(list(maps.take()))
                for message, at, _ in list(truth.take())[-1:]:
                    clocks.append((deserialize_message(message, GroundTruth).time, at))
                rig.stack.check()
        seconds, ended = time.monotonic() - start, result.result()
        cpu = sum(map(rig.cpu_seconds, rig.stack.processes)) - cpu

        cause = f" ({ended.message})" if ended.error_code else ""
        yield Figure(f"steps done{cause}", ended.steps_done, ">=", STEPS)
        yield Figure("minutes", seconds / 60, ">=", MINUTES)
        if len(clocks) > 1:
            simulated, passed = (
                end - begin for begin, end in zip(clocks[0], clocks[-1], strict=True)
            )
            yield Figure("real-time factor", simulated / passed, ">=", 0.99)
        yield from witness.figures()
        names = f" ({', '.join(each.data for each in touched)})" if touched else ""
        yield Figure(f"things touched{names}", len(touched))
        yield Figure("images that the detector examined", look_count)
        yield Figure("obstacle maps a second", map_count / seconds)
        yield Figure("CPU of all the nodes (% of a core)", 100 * cpu / seconds)
