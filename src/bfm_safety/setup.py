from setuptools import find_packages, setup

setup(
    name="bfm_safety",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["numpy"],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_safety"]),
        ("share/bfm_safety", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["safety = bfm_safety.node:main"]},
)
