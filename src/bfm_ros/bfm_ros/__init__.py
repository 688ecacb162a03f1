"""What every bfm node needs from rclpy: spinning, parameters, QoS and action goals."""
