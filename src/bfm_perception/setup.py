from setuptools import find_packages, setup

setup(
    name="bfm_perception",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=[
        "numpy",
        "onnx",
        "onnxruntime",
        "pillow",
        "safetensors",
        "scipy",
        "tokenizers",
    ],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_perception"]),
        ("share/bfm_perception", ["package.xml"]),
    ],
    entry_points={
        "console_scripts": [
            "odometry = bfm_perception.odometry_node:main",
            "perception = bfm_perception.node:main",
        ]
    },
)
