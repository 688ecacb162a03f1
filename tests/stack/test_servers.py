"""A GR00T server and a language server drive the whole stack."""

import os
from unittest import mock

import numpy as np
from fake_servers import GrootServer, chunk, language_server
from sensor_msgs.msg import Image
from stack_rig import VISION, running_rig

from bfm_core.robot.kinematics import HANDS, forward_kinematics
from bfm_interfaces.action import Instruct
from bfm_ros import qos

Result = Instruct.Result


def hand_heights(rig):
    return forward_kinematics(rig.truth.qpos).positions[HANDS, 2]


def assert_stands(rig):
    rig.advance(3.0)
    start = rig.pose
    rig.advance(1.0)
    assert np.abs(rig.moved_since(start)).max() < 0.1
    assert hand_heights(rig).max() < 0.85
    assert not rig.truth.fallen


def test_groot_chunks_walk_the_robot_and_move_its_arms_until_the_server_dies(graphics):
    reaching = chunk(navigate_command=[0.5, 0, 0], left_arm=[-1.8, 0.3, 0, 1.0, 0, 0, 0])
    with (
        GrootServer(lambda _: reaching) as server,
        mock.patch.dict(os.environ, BFM_GROOT_SERVER=server.address, BFM_GROOT_SECONDS="600"),
        running_rig() as rig,
    ):
        rig.listen(Image, "camera/color/image_raw", qos.NEWEST)
        rig.advance(1.0)

        def advance_until(condition):
            rig.advance_until(condition, limit=300.0)

        start, sent = rig.pose, rig.send(Instruct.Goal(text="carry the tray"))
        advance_until(lambda: rig.moved_since(start)[0] > 1.0 or sent.future.done())
        assert not sent.future.done(), sent.result.message
        advance_until(lambda: hand_heights(rig)[0] > 1.05 > 0.85 > hand_heights(rig)[1])

        def seen():
            return server.requests[-1]["data"]["observation"]

        advance_until(lambda: seen()["state"]["left_arm"][0, 0, 0] < -0.8)
        image = seen()["video"]["ego_view"]
        assert image.shape == (1, 1, 360, 640, 3) and image.std() > 5

        server.act = lambda _: None
        assert_stands(rig)
        advance_until(sent.future.done)
        assert (sent.result.error_code, "did not answer" in sent.result.message) == (
            Result.FAILED,
            True,
        )


def test_a_stop_reaches_a_sentence_that_the_language_server_is_still_planning():
    with (
        language_server(None) as server,
        mock.patch.dict(os.environ, BFM_LLM_URL=server.url, BFM_LLM_TIMEOUT="600"),
        running_rig(without=VISION) as rig,
    ):
        start, sent = rig.pose, rig.send(Instruct.Goal(text="walk"))
        rig.advance_until(lambda: sent.feedback, limit=600.0)
        rig.client.call("stop")
        assert rig.finish(sent).error_code == Result.STOPPED
        assert np.abs(rig.moved_since(start)).max() < 0.1
