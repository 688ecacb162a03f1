"""From a sentence to an execution that is ready to start. This is the slow part of planning."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from bfm_planner.execution import Execution
from bfm_planner.language import Grammar
from bfm_planner.plan import Move, Perform, Plan
from bfm_planner.settings import Settings
from bfm_planner.skills import Catalogue
from bfm_planner.skills.catalogue import user_files

if TYPE_CHECKING:
    from bfm_planner.skills.library import Library


class Thinker:
    """Safe to call from several threads. It notices skills that the user adds meanwhile."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._files = user_files()
        self.skills = Catalogue.load()
        self._grammar = Grammar(self.skills, settings.sentence_model)

    def plan(self, text: str) -> Plan:
        """Raises InputError for a sentence that is refused."""
        with self._lock:
            if (files := user_files()) != self._files:
                self._files, self.skills = files, Catalogue.load()
                self._grammar = Grammar(self.skills, self._settings.sentence_model)
            return self._grammar.plan(text)

    def execution(self, text: str) -> Execution:
        """Also raises BfmError, if the model would fall in one of the plan's skills."""
        steps = self.plan(text).steps
        if not any(isinstance(s, Perform) or (isinstance(s, Move) and s.during) for s in steps):
            return Execution(steps)
        with self._lock:
            return Execution(steps, self.library.cues(steps, self.skills))

    @cached_property
    def library(self) -> "Library":
        from bfm_core import Model
        from bfm_planner.skills.library import Library

        return Library(Model.load(self._settings.model or None))
