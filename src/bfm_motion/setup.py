from setuptools import find_packages, setup

setup(
    name="bfm_motion",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["numpy", "pyyaml", "rosbags", "scipy", "tqdm"],
    entry_points={"bfm.motion": ["read = bfm_motion.reading:read"]},
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_motion"]),
        ("share/bfm_motion", ["package.xml"]),
    ],
)
