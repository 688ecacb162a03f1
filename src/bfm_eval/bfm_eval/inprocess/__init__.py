"""The logic of every node and a simulated robot, wired as the stack is, in one process."""
