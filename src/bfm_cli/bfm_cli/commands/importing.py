"""`bfm import`: makes a bundle of someone else's model."""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from bfm_cli.arguments import add_replace_argument
from bfm_core.errors import InputError
from bfm_core.writing import check_destination

_HOME = Path("imported")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("import", help="make a bundle of someone else's model")
    sources = parser.add_subparsers(title="sources", metavar="SOURCE", required=True)

    bfm_zero = sources.add_parser("bfm-zero", help="one of BFM-Zero's released checkpoints")
    add = bfm_zero.add_argument
    add("folder", type=Path, metavar="FOLDER", help="the download, or its model.safetensors")
    add("--checkpoint", choices=("soft-waist", "hard-waist"), help="which it is, or which to take")
    add("--verify", action="store_true", help="read the whole file, to check its SHA-256")
    add("--history-lag", type=int, choices=(0, 1), help="0 as upstream deploys, 1 as it trains")
    bfm_zero.set_defaults(run=import_bfm_zero)

    onnx = sources.add_parser("onnx", help="a tracker or a velocity policy")
    onnx.add_argument("file", type=Path, metavar="FILE", help="the policy's ONNX file")
    onnx.add_argument(
        "--contract",
        metavar="FILE",
        help="a contract, an example's name or a deploy.yaml (default: what its exporter wrote)",
    )
    onnx.set_defaults(run=import_onnx)

    for source in (bfm_zero, onnx):
        source.add_argument(
            "--out", type=Path, metavar="DIR", help=f"the bundle's folder (default: {_HOME}/NAME)"
        )
        add_replace_argument(source)


def import_bfm_zero(args: argparse.Namespace) -> int:
    from bfm_core.importing import bfm_zero, download

    checkpoint = download.find_checkpoint(args.folder, args.checkpoint or "", args.verify)
    print(f"weights: {checkpoint.path}")
    print(f"gains: those of the {checkpoint.release} checkpoint, by {checkpoint.basis}", flush=True)
    folder = _destination(args, bfm_zero.bundle_name(checkpoint), checkpoint.path)
    read = bfm_zero.import_bfm_zero(checkpoint, folder, args.history_lag)
    print(f"read: {read / 1e6:.0f} MB of tensors, of {checkpoint.path.stat().st_size / 1e6:.0f} MB")
    return _describe(folder)


def import_onnx(args: argparse.Namespace) -> int:
    from bfm_core.importing import onnx_policy

    path = args.file.expanduser()
    (contract, assumed), source = onnx_policy.find_contract(path, args.contract)
    if assumed:
        print(f"contract: from {source}\nassumed: {assumed}")
    folder = _destination(args, contract.name, path, source)
    onnx_policy.import_onnx(path, contract, folder)
    _try_standing(folder)
    return _describe(folder)


def _try_standing(folder: Path) -> None:
    from bfm_core import Model
    from bfm_core.playback.preview import standing_failure

    if failure := standing_failure(Model.load(folder)):
        print(f"warning: {failure}, so a real robot will refuse this policy", file=sys.stderr)


def _destination(args: argparse.Namespace, name: str, *inputs: Path) -> Path:
    folder = args.out.expanduser() if args.out else _HOME / re.sub(r"\W+", "-", name)[:100]
    for path in (*inputs, Path.cwd()):
        if path.exists() and path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"the bundle would replace {folder}, with {path} in it: change --out")
    check_destination(folder, args.replace)
    return folder


def _describe(folder: Path) -> int:
    from bfm_core.model.manifest import ContractManifest, read_manifest

    manifest = read_manifest(folder)
    assert isinstance(manifest, ContractManifest)
    print(f"model: {manifest.name} {manifest.hash[:12]}")
    print(f"licence: {manifest.policy.licence}")
    print(f"prompts: {', '.join(manifest.policy.prompts)}")
    print(f"robots: mode_machine {' or '.join(map(str, manifest.mode_machines))}")
    print(f"try it in simulation: bfm up --model {shlex.quote(str(folder))}")
    return 0
