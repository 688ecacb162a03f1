"""The viewer, in a real browser and over plain HTTP. The tests share one robot, in order."""

import http.client
import json
import re
import shutil
import threading
from urllib.parse import urlsplit

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from playwright.sync_api import expect, sync_playwright
from sensor_msgs.msg import Image
from stack_rig import UNHURRIED, running_rig
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from bfm_core import robot
from bfm_core.elevation import ElevationMap
from bfm_core.surroundings import DetectedObject, DetectionReport, OccupancyMap
from bfm_interfaces.action import Instruct
from bfm_interfaces.msg import SafetyStatus
from bfm_interfaces.srv import Inject
from bfm_ros import images, qos, surroundings
from bfm_ros.messages import read_vector
from bfm_tools.viewer.server import HttpRoute, Server

MARKUP = '<img src=x onerror="window.hacked=1"><b>jump</b>'
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SPY_ON_TRAIL = """const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (parts, ...rest) {
  window.trail = parts.trail ?? window.trail;
  window.slabs = parts.terrain?.slabs ?? window.slabs;
  post.call(this, parts, ...rest);
};"""
OURS = {"X-Bfm-Key": ""}
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("viewer") / "nodes.log"


@pytest.fixture(scope="module")
def stack(log):
    options = {"attended": True, "viewer": {"port": 0}, "params_file": UNHURRIED}
    with running_rig(log=log, without=("teleop", "perception", "camera"), **options) as rig:
        yield rig


@pytest.fixture(scope="module")
def url(stack, log):
    stack.wait(lambda: "the viewer is at" in log.read_text())
    return re.search(r"the viewer is at (\S+)", log.read_text())[1]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium: sudo apt install chromium")
    with sync_playwright() as playwright:
        flags = [*QUIET_BROWSER, "--no-proxy-server", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module")
def page(browser, url):
    page, errors = browser.new_page(viewport={"width": 760, "height": 400}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(SPY_ON_TRAIL)
    page.goto(url)
    page.uncheck("#show-target")  # drawing is slow with no GPU
    yield page
    page.close()
    assert not errors


def ask(url, method, path, body=None, headers=OURS):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    connection.request(method, path, body, headers)
    reply = connection.getresponse()
    return reply.status, reply.read(), reply.headers


def say(page, text):
    page.fill("#text", text)
    page.press("#text", "Enter")
    expect(page.locator("#events li").filter(has_text=text)).to_have_count(1)


def shown_x(page):
    return float(re.match(r"x (\S+) m", page.inner_text("#place"))[1])


def test_a_typed_command_moves_the_robot_on_the_page_and_stop_ends_it(rig, page):
    rig.advance_until(lambda: page.inner_text("#place"))  # it listens only once it is asked
    before = page.locator("#scene").screenshot()
    say(page, "walk forward 5 m")
    rig.advance_until(lambda: rig.pose[0] > 1.0)
    rig.wait(lambda: shown_x(page) > 0.8 and page.locator("#scene").screenshot() != before)
    assert page.is_hidden("#problem") and "1/1 walk 5 m forward" in page.inner_text("#events")
    page.click("#stop")
    rig.advance_until(lambda: "stopped" in page.inner_text("#events"))
    rig.advance(2.0)
    stopped = rig.pose
    rig.advance(1.0)
    assert np.abs(rig.moved_since(stopped)).max() < 0.05 and stopped[0] < 4.0


def test_a_reconnect_draws_no_trail_that_was_not_walked(rig, page):
    assert len(page.evaluate("trail")) > 2
    page.route("**/api/state", lambda route: route.abort())
    expect(page.locator("#state")).to_have_text("NO CONNECTION")
    page.unroute("**/api/state")
    rig.advance_until(lambda: page.inner_text("#state") == "ARMED")
    page.wait_for_function("() => trail.length === 1")
    assert page.evaluate("trail")[0] == pytest.approx(rig.pose[:2], abs=0.3)


def test_the_filter_finds_skills_by_their_phrases_and_descriptions(page):
    for words, skill in {"hello": "wave", "Dance": "salsa", "arms out": "t pose"}.items():
        page.fill("#filter", words)
        shown = page.locator("#skills button:visible").all_inner_texts()
        assert skill in shown and "squat" not in shown
    page.fill("#filter", "zzz")
    expect(page.locator("#no-skills")).to_be_visible()
    page.fill("#filter", "")


def test_a_warning_is_told_in_words_and_is_not_green(rig, page):
    rig.client.call("sim/inject", Inject.Request(fault="battery", value=22.0), Inject)
    rig.advance_until(
        lambda: "The battery is low. Next: finish soon" in page.inner_text("#reason"), 20
    )
    expect(page.locator("#state")).to_have_class("ARMED warned")
    rig.client.call("sim/inject", Inject.Request(fault="none"), Inject)
    guard = rig.node.create_publisher(String, "guard_status", qos.LATCHED)
    guard.publish(String(data="blocked by a wall"))
    expect(page.locator("#reason")).to_contain_text("Blocked by a wall")
    guard.publish(String())
    rig.advance_until(lambda: not page.inner_text("#reason"))


def test_markup_in_a_command_shows_as_text(rig, page):
    say(page, MARKUP)
    assert not page.locator("#events img, #events b b").count() and not page.evaluate(
        "window.hacked"
    )


def test_things_obstacles_and_the_camera_reach_the_page(rig, page, url):
    here = read_vector(rig.latest("odom").pose.pose.position)
    report = DetectionReport(0.0, "", [DetectedObject(1, MARKUP, here, np.ones(3), 1.0)])
    objects = rig.node.create_publisher(MarkerArray, "objects", qos.LATCHED)
    objects.publish(surroundings.objects_message(report))
    expect(page.locator("#labels")).to_have_text(MARKUP)

    camera = rig.publisher(Image, images.COLOUR_TOPIC)
    image = images.image_message(Header(), np.zeros((9, 16, 3), np.uint8))
    rig.wait(lambda: camera.publish(image) or page.is_visible("#picture"))
    expect(page.locator("#frozen")).to_contain_text("frozen")
    rig.wait(lambda: camera.publish(image) or not page.inner_text("#frozen"))

    def corners():
        return json.loads(ask(url, "GET", "/api/obstacles")[1])["corners"]

    assert not corners()
    floor = OccupancyMap(0.0, np.array([1.0, 2.0]), 0.5, np.int8([[0, 0, 100], [-1, 0, 0]]))
    maps = rig.publisher(OccupancyGrid, "obstacles")
    rig.wait(lambda: maps.publish(surroundings.map_message(floor)) or corners() == [[2.0, 2.0]])

    step = ElevationMap(0.0, np.array([1.0, 2.0]), 0.5, np.array([[0, 0.2, 0.2], [0, 0, np.nan]]))
    maps = rig.publisher(OccupancyGrid, "elevation")
    rig.wait(lambda: maps.publish(surroundings.map_message(step)) or page.evaluate("window.slabs"))
    assert page.evaluate("window.slabs") == [[1.5, 2.0, 1.0, 0.2]]


def test_the_pad_drives_only_while_it_is_held(rig, page):
    start = rig.pose
    page.locator("#text").blur()
    page.keyboard.down("a")
    rig.advance_until(lambda: page.wait_for_timeout(20) or rig.moved_since(start)[2] > 0.5)
    page.keyboard.up("a")
    expect(page.locator("#pad .held")).to_have_count(0)
    rig.advance(2.0)
    released = rig.pose
    rig.advance(1.0)
    assert abs(rig.moved_since(released)[2]) < 0.05


@pytest.mark.parametrize("key", ["Space", "Enter"])
def test_a_button_of_the_pad_is_held_by_space_or_enter(rig, page, key):
    page.focus("#pad [data-key=KeyD]")
    with page.expect_request("**/api/drive?*turn=-1"):
        page.keyboard.down(key)
    with page.expect_response("**/api/drive?*turn=0"):
        page.keyboard.up(key)
    expect(page.locator("#pad .held")).to_have_count(0)
    rig.advance(1.0)


def test_an_uploaded_motion_plays_and_a_bad_one_says_why(rig, page, tmp_path):
    qpos = np.tile(robot.stand_qpos(), (30, 1))
    qpos[:, 7 + robot.JOINT_NAMES.index("left_shoulder_pitch_joint")] = -1.5
    np.savetxt(tmp_path / "a b.csv", qpos[:, [0, 1, 2, 4, 5, 6, 3, *range(7, 36)]], delimiter=",")
    (tmp_path / "bad.csv").write_text("1,2,3\n")
    page.set_input_files("#file", tmp_path / "a b.csv")
    page.click("#play button")
    expect(page.locator("#events")).to_contain_text("play a b.csv")
    rig.advance_until(lambda: rig.truth.qpos[7:].min() < -1.2)
    page.set_input_files("#file", tmp_path / "bad.csv")
    page.click("#play button")
    rig.advance_until(lambda: page.locator("#events .failed").filter(has_text="bad.csv").count())
    assert not re.search("steer|/tmp|bfm-uploads", page.inner_text("#events"))


@pytest.mark.parametrize("size", [(320, 480), (390, 700), (760, 400)])
def test_both_stop_buttons_and_the_results_are_always_in_view(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    page.locator("#skills button").last.scroll_into_view_if_needed()
    for part in ("#stop", "#estop", "#text", "#events"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    "headers",
    [
        {},  # a form or an image of another page
        OURS | {"Origin": "http://localhost:1"},
        OURS | {"Origin": "null"},
        OURS | {"Host": "elsewhere.test", "Origin": "http://elsewhere.test"},  # DNS rebinding
    ],
)
def test_another_page_can_neither_command_nor_watch(rig, url, headers):
    assert ask(url, "POST", "/api/estop", headers=headers)[0] == 403
    assert ask(url, "GET", "/api/camera", headers=headers)[0] == 403
    rig.advance(0.2)
    assert rig.latest("safety_status").state == SafetyStatus.ARMED


def test_a_server_with_a_key_answers_only_those_who_bring_it():
    with Server("localhost", 0, {"about": HttpRoute("GET", lambda *_: {})}) as server:
        server.key = "right"  # as it has off the loopback
        threading.Thread(target=server.serve_forever).start()
        keys = [{"X-Bfm-Key": key} for key in ("", "wrong", "right")]
        statuses = [ask(server.url, "GET", "/api/about", headers=key)[0] for key in keys]
        server.shutdown()
    assert statuses == [403, 403, 200]


def test_no_other_page_is_given_consent_or_may_frame_ours(url):
    assert "Access-Control-Allow-Origin" not in ask(url, "OPTIONS", "/api/estop")[2]
    assert "frame-ancestors 'none'" in ask(url, "GET", "/")[2]["Content-Security-Policy"]
    assert url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("method", "path", "headers", "status", "cause"),
    [
        ("GET", "/api/estop", {}, 404, "no such"),
        ("GET", "/../node.py", {}, 404, "no such"),
        ("POST", "/api/drive?forward=nan", {}, 400, "forward must be a number"),
        ("POST", "/api/play", {"Content-Length": str(2**30)}, 413, "larger than"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(url, method, path, headers, status, cause):
    reply = ask(url, method, path, headers=OURS | headers)
    assert reply[0] == status and cause in json.loads(reply[1])["error"]


def test_a_command_gets_a_result_when_its_planner_dies(stack, page):
    say(page, "wait 500 s")
    stack.advance_until(lambda: "1/1 wait" in page.inner_text("#events"))
    stack.send(Instruct.Goal(text="wait 400 s"))  # another client's
    stack.advance_until(lambda: "1/1 wait 400" in page.inner_text("#events"))
    stack.stack.processes["planner"].kill()
    expect(page.locator("#events li").first).to_contain_text("the planner has gone")
    expect(page.locator("#events .running")).to_have_count(0)


def test_the_push_moves_the_robot_and_the_emergency_stop_damps_it(stack, page):
    with page.expect_response("**/api/push"):
        page.click("#push")
    stack.advance_until(lambda: np.linalg.norm(stack.truth.qvel[:2]) > 0.2, 1.0)
    with page.expect_response("**/api/rest"):
        page.click("#rest")
    stack.advance_until(lambda: stack.latest("safety_status").state == SafetyStatus.LOWERING)
    with page.expect_response("**/api/estop"):
        page.click("#estop")
    stack.advance_until(lambda: stack.truth.fallen, 5.0)
    stack.advance_until(lambda: page.inner_text("#state") == "STOPPED")
    page.set_viewport_size({"width": 390, "height": 700})
    expect(page.locator("#reason")).to_have_text(re.compile("Emergency stop.*press Reset"))
    assert page.locator("#reason").evaluate("line => line.scrollHeight <= line.clientHeight")
    page.click("#reset")
    stack.advance_until(lambda: page.inner_text("#state") in ("HOLDING", "ARMED"))


def test_no_command_stays_running_when_the_stack_has_gone(stack, page):
    state = {"safety": None, "goals": [{"text": "walk", "outcome": "running…", "style": "running"}]}
    page.route("**/api/state", lambda route: route.fulfill(json=state))
    expect(page.locator("#events .running")).to_have_count(1)
    stack.stack.processes["viewer"].kill()
    stack.stack.processes["viewer"].wait()
    page.unroute("**/api/state")
    expect(page.locator("#events")).to_have_text("walk unknown: the connection was lost")
