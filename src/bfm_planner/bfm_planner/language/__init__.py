"""The offline backend: from a sentence to a plan, refusing whatever it does not fully understand.

`words` and `tokens` give each word a role, `corrections` takes out the filler, `clauses` cuts and
orders the clauses, `moves`, `objects` and `skill_matching` each read one, and `grammar` puts the
plan together.
"""

from bfm_planner.language.grammar import Grammar

__all__ = ["Grammar"]
