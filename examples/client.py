"""Gives a running stack a sentence, and follows its progress.

./bfm up
./bfm exec python examples/client.py "turn left, then wave"
"""

import sys

import rclpy
from rclpy.action import ActionClient
from rclpy.utilities import remove_ros_args

from bfm_interfaces.action import Instruct


def main(text):
    rclpy.init()
    node = rclpy.create_node("client")

    def wait(future):
        rclpy.spin_until_future_complete(node, future)
        return future.result()

    def show(message):
        step = message.feedback
        print(f"\r{step.step}/{step.steps} {step.description:60}", end="", flush=True)

    instruct = ActionClient(node, Instruct, "instruct")
    if not instruct.wait_for_server(timeout_sec=30):
        return "no stack is up"
    goal = wait(instruct.send_goal_async(Instruct.Goal(text=text), show))
    result = wait(goal.get_result_async()).result  # goal.cancel_goal_async() would end it early
    print(f"\n{result.steps_done} steps done")
    return result.message if result.error_code != result.NONE else 0


if __name__ == "__main__":
    sys.exit(main(" ".join(remove_ros_args()[1:]) or "wave"))
