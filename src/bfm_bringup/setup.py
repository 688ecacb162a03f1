from pathlib import Path

from setuptools import find_packages, setup


def shared(pattern):
    """Data files for the package's share folder. These folders are links to the top level."""
    files = sorted(path for path in Path().glob(pattern) if path.is_file())
    return [(f"share/bfm_bringup/{path.parent}", [str(path)]) for path in files]


setup(
    name="bfm_bringup",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["pyyaml"],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_bringup"]),
        ("share/bfm_bringup", ["package.xml"]),
        *shared("launch/*.launch.py"),
        *shared("config/**/*"),
        *shared("models/**/*"),
    ],
)
