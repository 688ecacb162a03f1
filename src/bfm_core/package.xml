<?xml version="1.0"?>
<package format="3">
  <name>bfm_core</name>
  <version>0.1.0</version>
  <description>The G1, its motions and its behaviour model, with no ROS and no torch</description>
  <maintainer email="maintainers@bfm.example">bfm maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-bs4</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-ruamel.yaml</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
