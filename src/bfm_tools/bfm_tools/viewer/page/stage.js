// The page's side of the 3-D view. A worker draws, so that a slow frame never holds up a stop button.

export class Stage {
  #worker = new Worker("scene.js", { type: "module" });
  #orbit = { around: -1.1, above: 0.35, distance: 3.4 };
  #sent = {};

  constructor(canvas, labels, onProblem) {
    const offscreen = canvas.transferControlToOffscreen();
    this.#worker.postMessage({ canvas: offscreen }, [offscreen]);
    this.#worker.onerror = (event) => onProblem(event.message ?? "its script did not load");
    this.#worker.onmessage = ({ data }) => labels.replaceChildren(...data.map(label));
    const measure = () => this.show({ size: [canvas.clientWidth, canvas.clientHeight, devicePixelRatio] });
    new ResizeObserver(measure).observe(canvas);
    let last;
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      if (event.buttons && last && event.type === "pointermove") this.#move(event.x - last.x, event.y - last.y, 0);
      last = event;
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.#move(0, 0, event.deltaY);
    };
    this.#move(0, 0, 0);
  }

  /** `packed` is as meshes.py describes it. */
  loadRobot(packed) {
    this.#worker.postMessage({ packed }, [packed]);
  }

  /** Any of pose, target, objects, path, trail, ground, terrain and obstacles. The rest stay as they are. */
  show(parts) {
    const isNew = ([name, part]) => this.#sent[name] !== (this.#sent[name] = JSON.stringify(part));
    const changed = Object.entries(parts).filter(isNew);
    if (changed.length) this.#worker.postMessage(Object.fromEntries(changed));
  }

  #move(right, down, away) {
    const orbit = this.#orbit;
    orbit.around -= right / 200;
    orbit.above = Math.min(1.5, Math.max(0, orbit.above + down / 200));
    orbit.distance = Math.min(15, Math.max(1.2, orbit.distance * 1.001 ** away));
    this.show({ orbit });
  }
}

function label({ name, left, top }) {
  const span = Object.assign(document.createElement("span"), { textContent: name });
  Object.assign(span.style, { left: `${left}px`, top: `${top}px` });
  return span;
}
