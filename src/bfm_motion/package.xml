<?xml version="1.0"?>
<package format="3">
  <name>bfm_motion</name>
  <version>0.1.0</version>
  <description>Readers, retargeting, checks and repair for motions of the G1</description>
  <maintainer email="maintainers@bfm.example">bfm maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>bfm_core</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
