"""The checkout's files, as the tests of packaging and of the manual read them."""

import ast
import sys
from pathlib import Path

import tomlkit

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomlkit.parse((ROOT / "pyproject.toml").read_text()).unwrap()["project"]
PACKAGES = sorted(path.parent for path in ROOT.glob("src/*/setup.py"))

# Each library from PyPI: its name there, and rosdep's key if Ubuntu packages it.
LIBRARIES = {
    "PIL": ("pillow", "python3-pil"),
    "backports": ("backports-zstd", None),
    "bs4": ("beautifulsoup4", "python3-bs4"),
    "huggingface_hub": ("huggingface-hub", None),
    "imageio_ffmpeg": ("imageio-ffmpeg", None),
    "lz4": ("lz4", None),
    "msgpack": ("msgpack", "python3-msgpack"),
    "mujoco": ("mujoco", None),
    "numpy": ("numpy", "python3-numpy"),
    "onnx": ("onnx", None),
    "onnxruntime": ("onnxruntime", None),
    "pydantic": ("pydantic", None),  # Ubuntu's is version 1
    "rosbags": ("rosbags", None),
    "ruamel": ("ruamel-yaml", "python3-ruamel.yaml"),
    "safetensors": ("safetensors", None),
    "scipy": ("scipy", "python3-scipy"),
    "tokenizers": ("tokenizers", None),
    "tqdm": ("tqdm", "python3-tqdm"),
    "yaml": ("pyyaml", "python3-yaml"),
    "zmq": ("pyzmq", "python3-zmq"),
}
_STANDARD = {*sys.stdlib_module_names, "compression"}  # the last from Python 3.14 on


def files_under(folder):
    """Sorted, and without Python's caches."""
    paths = folder.rglob("*")
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def imported_by(package):
    """The top-level names that a package imports, apart from its own and the standard library's."""
    names = set()
    for file in package.glob(f"{package.name}/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module.split(".")[0])
    return names - _STANDARD - {package.name}
