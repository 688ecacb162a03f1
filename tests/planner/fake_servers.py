"""Servers on loopback, written from the protocols and sharing no code with their clients."""

import io
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import msgpack
import numpy as np
import zmq

STATES = ["left_leg", "right_leg", "waist", "left_arm", "right_arm", "left_hand", "right_hand"]
ACTIONS = [*STATES[2:], "base_height_command", "navigate_command"]
HANGING = [0.2, 0.2, 0.0, 1.0, 0.0, 0.0, 0.0]


def completion(content, ending="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": ending}
    return json.dumps({"choices": [choice]}).encode()


@contextmanager
def language_server(reply, status=200, listening=True, objection=lambda request: None):
    """Answers every request with `reply`; with None, by one byte every 50 ms.

    `objection(request)` may give a status, headers and a message to answer with instead.
    """
    requests, closing = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append((self.path, self.headers, json.loads(body)))
            if objected := objection(json.loads(body)):
                code, headers, message = objected
                self.send_response(code)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps({"error": {"message": message}}).encode())
                return
            self.send_response(status)
            self.send_header("Location", "/v1/moved")
            self.end_headers()
            with suppress(OSError):
                while reply is None and not closing.wait(0.05):
                    self.wfile.write(b" ")
                self.wfile.write(reply or b"")

        def do_GET(self):
            requests.append((self.path, self.headers, None))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as server:
        server.server_bind()
        if listening:
            server.server_activate()
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{server.server_port}/v1", requests=requests
            )
        finally:
            closing.set()
            if listening:
                server.shutdown()


def chunk(horizon=50, **values):
    """GR00T actions that stand still, but for `values`: each a row, or one for every step."""
    rows = {
        "navigate_command": [0, 0, 0],
        "base_height_command": [0.74],
        "waist": [0, 0, 0],
        "left_arm": HANGING,
        "right_arm": np.multiply(HANGING, [1, -1, 1, 1, 1, 1, 1]),
        "left_hand": [0] * 7,
        "right_hand": [0] * 7,
    } | values
    return {
        name: np.broadcast_to(np.float32(row), (1, horizon, np.shape(row)[-1]))
        for name, row in rows.items()
    }


class GrootServer:
    """`act(observation)` gives the actions, bytes to send as they are, or None for no answer."""

    def __init__(self, act, old=False, actions=ACTIONS):
        self.act, self.requests = act, []
        self._old, self._actions, self._closing = old, actions, threading.Event()
        self._socket = zmq.Context.instance().socket(zmq.ROUTER)  # unlike REP, it may stay silent
        self.address = f"127.0.0.1:{self._socket.bind_to_random_port('tcp://127.0.0.1')}"
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()
        self._socket.close(0)

    def _serve(self):
        while not self._closing.is_set():
            if self._socket.poll(20):
                *envelope, frame = self._socket.recv_multipart()
                self.requests.append(request := msgpack.unpackb(frame, object_hook=self._unpack))
                reply = self._answer(request["endpoint"], **request.get("data", {}))
                if reply is not None:
                    is_raw = isinstance(reply, bytes)
                    frame = reply if is_raw else msgpack.packb(reply, default=self._pack)
                    self._socket.send_multipart([*envelope, frame])

    def _answer(self, endpoint, observation=None, options=None):
        if endpoint == "get_action":
            actions = self.act(observation)
            return [actions, {}] if isinstance(actions, dict) else actions
        if endpoint == "reset":
            return {}
        marker = "__ModalityConfig_class__" if self._old else "__ModalityConfig__"
        keys = {"video": ["ego_view"], "state": STATES, "action": self._actions}
        keys["language"] = ["annotation.human.task_description"]
        steps = {"action": list(range(50))}
        return {
            name: {
                marker: True,
                "as_json": {"modality_keys": names, "delta_indices": steps.get(name, [0])},
            }
            for name, names in keys.items()
        }

    def _pack(self, array):
        if self._old:
            np.save(content := io.BytesIO(), array)
            return {"__ndarray_class__": True, "as_npy": content.getvalue()}
        data = array.tobytes()
        return {b"nd": True, b"type": array.dtype.str, b"shape": array.shape, b"data": data}

    def _unpack(self, entry):
        if self._old and "__ndarray_class__" in entry:
            return np.load(io.BytesIO(entry["as_npy"]))
        if not self._old and b"nd" in entry:
            return np.frombuffer(entry[b"data"], entry[b"type"]).reshape(entry[b"shape"])
        return entry
