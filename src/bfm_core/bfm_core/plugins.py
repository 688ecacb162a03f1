"""Names that other packages can add to, through Python entry points."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from bfm_core.errors import InputError


class Registry(Mapping[str, Any]):
    """Our own names, each as "module:attribute", then those in the entry-point `group`.

    A module is imported only when its name is looked up, so a broken plugin harms no other.
    """

    def __init__(self, group: str, built_in: Mapping[str, str] | None = None) -> None:
        self.group, self._built_in = group, built_in or {}

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        ours = {name: EntryPoint(name, path, self.group) for name, path in self._built_in.items()}
        theirs = sorted(entry_points(group=self.group), key=lambda entry: entry.name)
        return ours | {entry.name: entry for entry in theirs if entry.name not in ours}

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Any:
        entry = self._entries[name]
        try:
            return entry.load()
        except Exception as error:
            if name in self._built_in:
                raise
            raise InputError(
                f"the plugin {name!r} ({entry.value}, in {self.group}) cannot be loaded: {error!r}"
            ) from error
