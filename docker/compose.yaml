name: bfm

x-runtime: &runtime
  image: bfm-runtime
  build: {context: .., dockerfile: docker/runtime.Dockerfile}
  pull_policy: build
  init: true
  stop_grace_period: 30s  # a real robot is lowered to the ground first
  ulimits: {rtprio: 49, memlock: -1}  # the control path runs in real time, on locked pages
  shm_size: 512m
  volumes: ["runtime:/home/ubuntu"]

services:
  # DDS stays inside the container, and the viewer is published on the host's loopback alone.
  sim:
    <<: *runtime
    command: [up, --viewer-host, 0.0.0.0]
    hostname: localhost  # for the viewer's address, as it is printed
    ports: ["127.0.0.1:8642:8642"]

  # The robot's DDS needs the host's own interface. With none named, this refuses to start.
  g1:
    <<: *runtime
    profiles: [g1]
    command: [up, --robot, g1, "--interface=${G1_INTERFACE:-}"]
    network_mode: host

  train:
    profiles: [train]
    image: bfm-training
    build: {context: .., dockerfile: docker/training.Dockerfile}
    pull_policy: build
    init: true
    stop_grace_period: 2m  # to write a checkpoint
    shm_size: 4g
    volumes: ["training:/home/trainer"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

volumes:
  runtime:
  training:
