from setuptools import find_packages, setup

setup(
    name="bfm_cli",
    version="0.1.0",
    license="Apache-2.0",
    packages=find_packages(),
    install_requires=["numpy", "pillow", "tqdm"],
    extras_require={"test": ["pytest"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/bfm_cli"]),
        ("share/bfm_cli", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["bfm = bfm_cli.cli:main"]},
)
