"""Reads a task name, or an expression such as `move(vx=0.6) * hands(left=1.1)`.

The text is parsed into a syntax tree, of which only numbers, terms, quoted task names and
`+ - *` are accepted. None of it is ever run as Python.
"""

import ast
import inspect
import operator
import re
from difflib import get_close_matches
from itertools import accumulate

from bfm_core.errors import InputError
from bfm_core.rewards.reward import Reward, constant
from bfm_core.rewards.tasks import TASK_NAMES, find_task
from bfm_core.rewards.terms import TERMS

MAX_LENGTH = 500  # characters
MAX_BRACKETS = 16  # open at once
MAX_DEPTH = 48  # operations inside one another
MAX_NUMBER = 1000.0
_OPERATIONS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_HINT = (
    "Give a task such as move-ego-0-0.7, or join terms with * + and -, as in "
    f"move(vx=0.6) * hands(left=1.1). The terms are {', '.join(TERMS)}"
)


def parse_reward(text: str) -> Reward:
    """The reward that a task name or an expression stands for."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the reward has {len(text)} characters; the limit is {MAX_LENGTH}")
    text = " ".join(text.split())
    if task := find_task(text):
        return task
    if re.fullmatch(r"[a-zA-Z][\w.-]*", text) and text not in TERMS:
        raise _unknown_task(text)
    if max(accumulate((sign == "(") - (sign == ")") for sign in text), default=0) > MAX_BRACKETS:
        raise InputError(f"the reward nests brackets more than {MAX_BRACKETS} deep: flatten it")
    try:
        tree = ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"cannot read the reward {text!r}. {_HINT}") from None
    return _reward(tree.body, text, depth=0)


def _reward(node: ast.expr, text: str, depth: int) -> Reward:
    if depth > MAX_DEPTH:
        raise InputError(f"the reward chains more than {MAX_DEPTH} operations: shorten it")
    match node:
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATIONS:
            first, second = (_reward(side, text, depth + 1) for side in (left, right))
            return _OPERATIONS[type(sign)](first, second)
        case ast.UnaryOp(ast.USub(), operand):
            return constant(0.0) - _reward(operand, text, depth + 1)
        case ast.Call(ast.Name(name), arguments, keywords):
            return _term(name, arguments, keywords, text)
        case ast.Name(name):
            return _term(name, [], [], text)
        case ast.Constant(str(name)):
            if task := find_task(name):
                return task
            raise _unknown_task(name)
        case ast.Constant():
            return constant(_number(node, text))
    raise InputError(f"{ast.get_source_segment(text, node)!r} is not allowed in a reward. {_HINT}")


def _term(name: str, arguments: list[ast.expr], keywords: list[ast.keyword], text: str) -> Reward:
    if name not in TERMS:
        raise InputError(f"there is no reward term {name!r}. {_HINT}")
    values = [_number(argument, text) for argument in arguments]
    named = {str(keyword.arg): _number(keyword.value, text) for keyword in keywords}
    signature = inspect.signature(TERMS[name])
    try:
        if len(named) < len(keywords):
            raise InputError("a value is given twice")
        signature.bind(*values, **named)
        return TERMS[name](*values, **named)
    except (TypeError, InputError) as error:
        usage = f"{name}({', '.join(signature.parameters)})".replace("angles", "NAME=angle, ...")
        raise InputError(f"wrong use of {usage}: {error}") from None


def _number(node: ast.expr, text: str) -> float:
    sign, digits = 1.0, node
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        sign, digits = (-1.0 if isinstance(node.op, ast.USub) else 1.0), node.operand
    match digits:
        case ast.Constant(int(value) | float(value)) if type(value) is not bool:
            if value <= MAX_NUMBER:
                return sign * value
    raise InputError(
        f"{ast.get_source_segment(text, node)!r} must be a plain number "
        f"from -{MAX_NUMBER:g} to {MAX_NUMBER:g}"
    )


def _unknown_task(name: str) -> InputError:
    nearest = get_close_matches(name, TASK_NAMES, cutoff=0.5)
    remedy = f"The nearest are {', '.join(nearest)}" if nearest else _HINT
    return InputError(f"there is no reward task {name!r}. {remedy}")
