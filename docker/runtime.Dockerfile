# The stack on a native ROS 2 Jazzy, with the Cyclone DDS that a real G1 needs.
FROM ros:jazzy-ros-base

RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      libosmesa6 python3-venv ros-jazzy-rmw-cyclonedds-cpp \
 && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/bfm
COPY requirements/base.txt requirements/
RUN python3 -m venv --system-site-packages venv \
 && venv/bin/pip install --no-cache-dir --no-deps -r requirements/base.txt

COPY . .
SHELL ["/bin/bash", "-c"]
RUN source /opt/ros/jazzy/setup.bash \
 && source venv/bin/activate \
 && python -m colcon build --merge-install --base-paths src fallback/unitree \
 && rm -rf build log \
 && install docker/bfm /usr/local/bin/bfm

USER 1000
WORKDIR /home/ubuntu
ENTRYPOINT ["bfm"]
CMD ["up"]
