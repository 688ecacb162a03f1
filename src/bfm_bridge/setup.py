from setuptools import find_packages, setup

setup(
    name="bfm_bridge",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["numpy"],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_bridge"]),
        ("share/bfm_bridge", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["bridge = bfm_bridge.node:main"]},
)
