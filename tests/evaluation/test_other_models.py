"""The models beside the shipped one do what their pages say."""

import pytest

from bfm_core.model.bundle import shipped_folder
from bfm_eval import EvalSettings, evaluate


@pytest.mark.parametrize(
    ("name", "rows"), [("g1-free", ["velocity", "standing", "pushes"]), ("g1-fb", ["basics"])]
)
def test_a_model_meets_its_rows(name, rows):
    report = evaluate(EvalSettings(shipped_folder().with_name(name), quick=True), rows)
    assert all(report.rows[row].checks for row in rows)
    assert not report.missed
