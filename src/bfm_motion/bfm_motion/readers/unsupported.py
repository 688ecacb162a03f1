"""Formats that people bring and that bfm does not read, with the way to convert each."""

import re

from bfm_core.errors import InputError

_BLENDER = "Import it into Blender, select the armature, and export Motion Capture (.bvh)"
_MARKERS = "Solve the markers onto a skeleton in the capture software, and export BVH"
_ARRAYS = "Save its poses with numpy.savez as qpos (frames, 36) and fps"
# How each starts: its name, and what to do.
_FORMATS = {
    rb"Kaydara FBX|.{0,3}; FBX": ("an FBX file", _BLENDER),
    rb'glTF|.{0,3}\s*\{.*"asset"\s*:': ("a glTF or VRM file", _BLENDER),
    rb"PXR-USDC|#usda": ("a USD file", _BLENDER),
    rb".*<COLLADA": ("a COLLADA file", _BLENDER),
    rb"BLENDER": ("a Blender file", "Select the armature, and export Motion Capture (.bvh)"),
    rb"Vocaloid Motion": ("an MMD motion", "Apply it to a model in Blender, and export BVH"),
    rb".*<mvnx": ("an Xsens MVNX file", "Export BVH from MVN"),
    rb"[\x01-\x09]\x50.\x00": ("a C3D file of markers", _MARKERS),
    rb".{0,3}PathFileType": ("a TRC file of markers", _MARKERS),
    rb".*[\r\n]:(bonedata|units)": ("an ASF skeleton", "Name the AMC motion that goes with it"),
    rb"#ROSBAG V": ("a ROS 1 bag", "Convert it with rosbags-convert --src FILE --dst FOLDER"),
    rb"\x89HDF": ("an HDF5 file", _ARRAYS),
    rb"MATLAB \d": ("a MATLAB file", _ARRAYS),
    rb"PAR1": ("a Parquet table", "Save it as CSV, with a header that names the joints"),
    rb"\xd0\xcf\x11\xe0": ("an Excel workbook", "Save it as CSV"),
    rb'.{0,3}\s*(\{\s*"|\[\s*[\[{])': ("a JSON file", _ARRAYS),
    rb"\x80\x02\x8a\x0al\xfc\x9c": ("in torch's old format", "Load it, and torch.save it again"),
    rb"....ftyp|RIFF....AVI|\x1aE\xdf\xa3": ("a video", "Estimate the motion with GVHMR"),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file with git lfs pull"),
}


def refuse_if_known(content: bytes) -> None:
    """Raise if the content starts like one of these formats."""
    for start, (name, remedy) in _FORMATS.items():
        if re.match(start, content[:2048], re.DOTALL):
            raise InputError(f"it is {name}, which bfm does not read as a motion. {remedy}.")
