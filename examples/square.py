"""Drives a square with nothing but standard messages: `cmd_vel` out, and `odom` in.

./bfm up --scene floor
./bfm exec python examples/square.py
"""

import math

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.task import Future

SIDE = 2.0  # m
CLOSE_ENOUGH, STRAIGHT_ENOUGH = 0.08, 0.3  # m and rad


def clamp(value, limit):
    return max(-limit, min(value, limit))


class Square(Node):
    def __init__(self):
        super().__init__("square")
        self.done = Future()
        self.corners = None
        self.cmd_vel = self.create_publisher(Twist, "cmd_vel", 10)
        self.create_subscription(Odometry, "odom", self.steer, 1)

    def steer(self, odometry):
        position, q = odometry.pose.pose.position, odometry.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y**2 + q.z**2))
        here, heading = complex(position.x, position.y), complex(math.cos(yaw), math.sin(yaw))
        if self.corners is None:
            self.corners = [here + SIDE * heading * corner for corner in (1, 1 + 1j, 1j, 0)]
        if self.corners and abs(self.corners[0] - here) < CLOSE_ENOUGH:
            self.corners.pop(0)
            print(f"reached x {here.real:.2f} m, y {here.imag:.2f} m", flush=True)

        twist = Twist()
        if self.corners:
            way = (self.corners[0] - here) / heading  # forward and left of the robot
            bearing, near = math.atan2(way.imag, way.real), abs(way) < 0.4
            twist.angular.z = 0.0 if near else clamp(2 * bearing, 1.0)
            if near or abs(bearing) < STRAIGHT_ENOUGH:
                twist.linear.x, twist.linear.y = clamp(2 * way.real, 0.6), clamp(2 * way.imag, 0.2)
        elif not self.done.done():
            self.done.set_result(True)
        self.cmd_vel.publish(twist)


if __name__ == "__main__":
    rclpy.init()
    square = Square()
    rclpy.spin_until_future_complete(square, square.done)
