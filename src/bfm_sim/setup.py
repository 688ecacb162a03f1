from setuptools import find_packages, setup

setup(
    name="bfm_sim",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["mujoco", "numpy"],
    package_data={"": ["*.xml"]},
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_sim"]),
        ("share/bfm_sim", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "sim = bfm_sim.node:main",
            "camera = bfm_sim.camera_node:main",
            "adapter = bfm_sim.adapter_node:main",
        ]
    },
)
