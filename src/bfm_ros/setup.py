from setuptools import find_packages, setup

setup(
    name="bfm_ros",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["numpy"],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_ros"]),
        ("share/bfm_ros", ["package.xml"]),
    ],
)
