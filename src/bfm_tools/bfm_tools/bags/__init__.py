"""Writes and reads rosbag2 recordings, with no rosbag2 installed."""
