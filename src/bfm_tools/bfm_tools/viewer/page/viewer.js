// The page's controls, and its polling. Text from the stack goes in only as textContent.

import { Stage } from "./stage.js";

const STATE_PERIOD = 30, CAMERA_PERIOD = 400, MAP_PERIOD = 1000, DRIVE_PERIOD = 100; // ms
const STALE_AGE = 1; // s without a state from the robot
const HOTTEST = 120; // degrees C of a winding, at which its bar is full
const SIDE_SHARE = 0.6, TURN_RATE = 2; // of the speed; the second in rad/m

const $ = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function ask(path, options = {}) {
  const headers = { "X-Bfm-Key": location.hash.slice(1) };
  const reply = await fetch(`api/${path}`, { headers, ...options });
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

function showProblem(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
  if (text) $("problem").scrollIntoView({ block: "nearest" });
}

async function command(path, body) {
  try {
    await ask(path, { method: "POST", body });
    showProblem("");
  } catch (error) {
    showProblem(`${path.split("?")[0]} failed: ${error.message}`);
  }
}

// Driving. The controller stands by itself half a second after the last message.

const held = new Set();

function sendVelocity() {
  const speed = Number($("speed").value);
  const sum = (part) => [...held].reduce((total, key) => total + Number(key.dataset[part] ?? 0), 0);
  const [forward, left, turn] = ["forward", "left", "turn"].map((part) => speed * sum(part));
  return command(`drive?forward=${forward}&left=${SIDE_SHARE * left}&turn=${TURN_RATE * turn}`);
}

function hold(button, down) {
  if (down === held.has(button)) return;
  down ? held.add(button) : held.delete(button);
  button.classList.toggle("held", down);
  sendVelocity();
}

const releaseAll = () => [...held].forEach((button) => hold(button, false));

function stopWith(service) {
  held.forEach((button) => button.classList.remove("held"));
  held.clear();
  command(service);
}

async function drive() {
  for (;; await sleep(DRIVE_PERIOD)) if (held.size) await sendVelocity();
}

function wireControls() {
  // On the press, not the release: a hurried click may end off the button.
  for (const service of ["stop", "estop"]) {
    $(service).onpointerdown = () => stopWith(service);
    $(service).onclick = (event) => event.detail || stopWith(service);
  }
  for (const service of ["reset", "push"]) $(service).onclick = () => command(service);
  $("say").onsubmit = (event) => {
    event.preventDefault();
    command("say", $("text").value);
    $("text").select();
  };
  $("filter").oninput = () => {
    const wanted = $("filter").value.trim().toLowerCase();
    for (const button of $("skills").children) button.hidden = !button.textContent.includes(wanted);
  };
  $("play").onsubmit = (event) => {
    event.preventDefault();
    const [file] = $("file").files;
    const query = new URLSearchParams({ name: file.name, fps: $("fps").value || 0 });
    command(`play?${query}`, file);
  };
  const keys = {};
  for (const button of $("pad").children) {
    keys[button.dataset.key] = button;
    button.onpointerdown = (event) => hold(button, event.button === 0);
    button.onpointerup = button.onpointerleave = () => hold(button, false);
  }
  onkeydown = (event) => {
    const typing = event.target.matches("#text, #fps, #filter");
    const plain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
    if (event.key === "Escape") stopWith("stop");
    else if (keys[event.code] && plain && !typing) hold(keys[event.code], true);
    else if (event.metaKey) releaseAll(); // macOS sends no keyup while it is down
  };
  onkeyup = (event) => keys[event.code] && hold(keys[event.code], false);
  onblur = oncontextmenu = releaseAll;
}

// Showing.

function showStatus(state, className, reason) {
  Object.assign($("state"), { textContent: state, className });
  $("reason").textContent = $("reason").title = reason;
}

function showSafety({ safety, age }) {
  $("reset").hidden = safety?.state !== "STOPPED";
  if (!safety) return showStatus("NO MONITOR", "lost", "The safety monitor has said nothing yet.");
  if (!(age < STALE_AGE)) return showStatus("NO ROBOT", "lost", `No state comes. The monitor last said: ${safety.reason}`);
  const faults = safety.faults.length ? ` (${safety.faults.join(", ")})` : "";
  const calm = safety.state === "ARMED";
  showStatus(safety.state, safety.state, calm ? faults : `${safety.reason}. Next: ${safety.next}`);
}

let shownGoals = "";

function showGoals(goals) {
  if (shownGoals === (shownGoals = JSON.stringify(goals))) return;
  const lines = goals.map(({ text, outcome = "running…", style = "running" }) => {
    const line = element("li");
    line.append(element("b", text), " ", element("span", outcome, style));
    return line;
  });
  $("events").replaceChildren(...lines.reverse());
}

function showMotors({ motors, battery }, joints) {
  motors.forEach(({ winding, level }, index) => {
    const bar = $("motors").children[index];
    Object.assign(bar, { className: `level${level}`, title: `${joints[index]}: ${winding} °C` });
    bar.style.height = `${Math.min(100, (100 * winding) / HOTTEST)}%`;
  });
  const heats = motors.map(({ winding }) => winding), hottest = Math.max(...heats);
  const joint = joints[heats.indexOf(hottest)].replace(/_joint$/, "").replaceAll("_", " ");
  const charge = battery === null ? "unknown" : `${battery.toFixed(0)}%`;
  $("heat").textContent = `${joint} ${hottest} °C, battery ${charge}`;
}

async function start() {
  const about = await (await ask("about")).json();
  document.title = `bfm ${about.namespace === "/" ? "" : about.namespace}`;
  $("motors").replaceChildren(...about.joints.map(() => element("div")));
  const skillButton = (name) => Object.assign(element("button", name), { onclick: () => command("say", name) });
  $("skills").replaceChildren(...about.skills.map(skillButton));
  return about;
}

async function watch(stage) {
  for (let about; ; await sleep(document.hidden ? 1000 : STATE_PERIOD)) {
    try {
      about ??= await start();
      const state = await (await ask("state", { signal: AbortSignal.timeout(3000) })).json();
      showSafety(state);
      showGoals(state.goals);
      $("push").hidden = !state.simulated;
      if (!state.pose) continue;
      showMotors(state, about.joints);
      const [x, y] = [state.pose[3], state.pose[7]];
      const heading = (Math.atan2(state.pose[4], state.pose[0]) * 180) / Math.PI;
      $("place").textContent = `x ${x.toFixed(2)} m, y ${y.toFixed(2)} m, heading ${heading.toFixed(0)}°`;
      const { pose, objects, path } = state;
      stage?.show({ pose, objects, path, target: $("show-target").checked && state.target });
    } catch (error) {
      releaseAll();
      showStatus("NO CONNECTION", "lost", `These buttons cannot stop the robot: ${error.message}`);
      await sleep(500);
    }
  }
}

async function watchCamera() {
  for (const picture = $("picture"); ; await sleep(CAMERA_PERIOD)) {
    const wanted = $("show-camera").checked && !document.hidden;
    const blob = wanted && (await ask("camera").then((reply) => reply.blob(), () => null));
    picture.hidden = !blob?.size;
    URL.revokeObjectURL(picture.src);
    if (blob?.size) picture.src = URL.createObjectURL(blob);
  }
}

async function watchObstacles(stage) {
  for (; ; await sleep(MAP_PERIOD)) {
    const wanted = $("show-obstacles").checked && !document.hidden;
    const map = wanted && (await ask("obstacles").then((reply) => reply.json(), () => null));
    stage.show({ obstacles: map });
  }
}

function openStage() {
  const explain = (cause) => showProblem(`There is no 3-D view: ${cause}`);
  try {
    const stage = new Stage($("scene"), $("labels"), explain);
    ask("meshes").then(async (reply) => stage.loadRobot(await reply.arrayBuffer())).catch((error) => explain(error.message));
    watchObstacles(stage);
    return stage;
  } catch (error) {
    explain(error.message);
  }
}

wireControls();
watch(openStage());
watchCamera();
drive();
