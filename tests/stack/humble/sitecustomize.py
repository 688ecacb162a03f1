"""On the PYTHONPATH, takes from rclpy what came after Humble's 3.3.15."""

import functools
import importlib
import sys

import rclpy.node

MODULES = ("experimental", "parameter_client", "parameter_event_handler")
ATTRIBUTES = {
    "client.Client": ("configure_introspection", "service_name"),
    "context.Context": ("__enter__", "__exit__"),
    "executors.Executor": ("__enter__", "__exit__"),
    "node.Node": (
        "add_post_set_parameters_callback",
        "add_pre_set_parameters_callback",
        "count_clients",
        "count_services",
        "get_fully_qualified_node_names",
        "wait_for_node",
    ),
    "service.Service": ("configure_introspection", "service_name"),
    "subscription.Subscription": ("get_publisher_count",),
}


def without_keyword(function, keyword):
    @functools.wraps(function)
    def checked(*arguments, **keywords):
        if keyword in keywords:
            raise TypeError(f"Humble's {function.__name__} has no {keyword}")
        return function(*arguments, **keywords)

    return checked


for name in MODULES:
    sys.modules[f"rclpy.{name}"] = None
for path, names in ATTRIBUTES.items():
    module, kind = path.split(".")
    owner = getattr(importlib.import_module(f"rclpy.{module}"), kind)
    for name in vars(owner).keys() & names:
        delattr(owner, name)
Node = rclpy.node.Node
Node.create_timer = without_keyword(Node.create_timer, "autostart")
Node.__init__ = without_keyword(Node.__init__, "enable_logger_service")
