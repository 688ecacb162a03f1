"""The state machine: its cases, their coverage, its mutants, and random sequences of events."""

import ast
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import coverage
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from machine_cases import CASES

from bfm_core import BfmError
from bfm_interfaces.msg import SafetyStatus
from bfm_safety import machine as module
from bfm_safety.faults import ALWAYS_LATCHED, Fault, Response
from bfm_safety.machine import DRIVEN, LINGER, LOWERING_TIME, Machine, Mode

SOURCE = Path(module.__file__).read_text()
OTHER_OPERATORS = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Gt: [ast.LtE, ast.Lt, ast.GtE],
    ast.GtE: [ast.Lt, ast.LtE, ast.Gt],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}


def run_cases(tree):
    loaded = ModuleType("machine")
    loaded.__file__ = module.__file__
    exec(compile(tree, module.__file__, "exec"), loaded.__dict__)
    for case in CASES:
        case(loaded)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
def test_case(case):
    case(module)


def test_the_cases_take_every_branch():
    measured = coverage.Coverage(None, branch=True, include=module.__file__, config_file=False)
    with measured.collect():
        run_cases(ast.parse(SOURCE))
    assert measured.report(show_missing=True) == 100


def mutants():
    """Each comparison negated, reversed and moved by one; each `and` and `or` exchanged."""
    for index, node in enumerate(ast.walk(ast.parse(SOURCE))):
        if isinstance(node, ast.Compare | ast.BoolOp):
            (operator,) = node.ops if isinstance(node, ast.Compare) else [node.op]
            for other in OTHER_OPERATORS[type(operator)]:
                yield index, other


def test_every_mutant_fails_a_case():
    survivors = []
    for index, other in mutants():
        tree = ast.parse(SOURCE)
        node = list(ast.walk(tree))[index]
        node.ops, node.op = [other()], other()
        with suppress(AssertionError, AttributeError, BfmError, pytest.fail.Exception):
            run_cases(tree)
            survivors.append(f"line {node.lineno}: {ast.unparse(node)}")
    assert len(list(mutants())) > 40
    assert not survivors


STEPS = st.tuples(
    st.sampled_from([0.0, 0.02, 0.5, 1.5, 4.0]),
    st.just(frozenset()) | st.frozensets(st.sampled_from(Fault), max_size=2),
    st.sampled_from([True, True, False]),
    st.booleans(),
)
REQUESTS = st.sampled_from(["prepare", "arm", "arm", "reset"])


@settings(max_examples=100)
@given(st.booleans(), st.lists(STEPS | REQUESTS, min_size=20, max_size=60))
def test_the_promises_hold_over_any_sequence(needs_ramp, sequence):
    machine, now, last_seen = Machine(needs_ramp), 0.0, {}
    for event in sequence:
        before = machine.mode
        if isinstance(event, str):
            with suppress(BfmError):
                getattr(machine, event)()
            if event == "reset" and before == Mode.STOPPED:
                last_seen = {f: time for f, time in last_seen.items() if f not in ALWAYS_LATCHED}
        else:
            now += event[0]
            last_seen |= dict.fromkeys(event[1], now)
            machine.step(now, dict.fromkeys(event[1], ""), *event[2:])
        mode, present = machine.mode, {f for f, time in last_seen.items() if now - time <= LINGER}
        worst = max((fault.response for fault in present), default=Response.WARN)

        assert machine.present.keys() == present
        # The response is at least the table's.
        assert not (mode == Mode.ARMED and worst >= Response.HOLD)
        assert not (mode in DRIVEN - {Mode.LOWERING} and worst >= Response.LOWER)
        assert not (mode in DRIVEN and worst == Response.DAMP)
        assert mode == Mode.STOPPED or not present & ALWAYS_LATCHED
        assert not (mode == Mode.LOWERING and machine.elapsed >= LOWERING_TIME)
        # And no more: a balancing robot is not dropped for less.
        if before in (Mode.ARMED, Mode.HOLDING) and mode in (Mode.STOPPED, Mode.DISARMED):
            assert worst == Response.DAMP or (worst == Response.LOWER and event[3])
        # Only the operator starts the motors, and only a reset ends a stop.
        if before == Mode.STOPPED and mode != before:
            assert (event, mode) == ("reset", Mode.DISARMED)
        if before == Mode.LOWERING:
            assert mode in (Mode.LOWERING, Mode.STOPPED)
        if before in (Mode.DISARMED, Mode.READY) and mode in DRIVEN - {before}:
            assert event in ("prepare", "arm")
            assert worst == Response.WARN
            assert not (needs_ramp and (before, mode) == (Mode.DISARMED, Mode.ARMED))


def test_modes_have_the_messages_values():
    assert all(getattr(SafetyStatus, mode.name) == mode for mode in Mode)


def test_no_row_of_the_table_hides_another():
    assert len(Fault) == len(Fault.__members__)
