"""Copies of what a job found in its framework's own folder, kept so that an export can hold them.

Nobody saw how such a file was made: it may be an override, or edited. So its copy is private, lies
in a namespace of its own, and is never served. `kerncache export` turns it into an ordinary group.
"""

import contextlib
import dataclasses

from .._errors import BusyError, DeadlineError, MissError
from .._fields import Fields
from .._groups import Group, get_or_lease

_PREFIX = "kerncache-adopted."  # ADOPTED_PREFIX in proto/facts.h
_WAIT_SECONDS = 0.25  # for a busy daemon; the next process tries again

_folder_is_foreign = False
_postponed: "list[Found]" = []


def folder_is_foreign() -> bool:
    """Whether this process has used a file that the store has only as such a copy."""
    return _folder_is_foreign


@dataclasses.dataclass(frozen=True)
class Found:
    """The group that these files would be, had they been made under a lease."""

    namespace: str
    key: str
    label: str
    files: dict[str, bytes]
    fields: Fields | None = None

    def is_adopted(self) -> bool:
        """Also counts as a use of the copy."""
        try:
            with self._request(require_hit=True) as group:
                adopted = self._equals(group)
        except (MissError, BusyError, DeadlineError):
            return False
        if adopted:
            _note_foreign_folder()
        return adopted

    def adopt(self) -> None:
        with contextlib.suppress(BusyError, DeadlineError):
            for replace in (False, True):
                with self._request(recache=replace) as group:
                    if group.leased:
                        for name, data in self.files.items():
                            group.add(name, data)
                        group.publish()
                    if self._equals(group):
                        break
        _note_foreign_folder()

    def adopt_with_others(self) -> None:
        """For files that came from a store, and so are probably in this one."""
        if _folder_is_foreign:
            self.adopt()
        else:
            _postponed.append(self)

    def _equals(self, group: Group) -> bool:
        return not group.leased and {name: group.read(name) for name in group.names} == self.files

    def _request(self, require_hit: bool = False, recache: bool = False) -> Group:
        return get_or_lease(
            _PREFIX + self.namespace,
            self.key,
            label=self.label,
            wait=False,
            timeout=_WAIT_SECONDS,
            private=True,
            require_hit=require_hit,
            recache=recache,
            fields=None if require_hit else self.fields,
            probe=True,
            queue=False,
        )


def _note_foreign_folder() -> None:
    global _folder_is_foreign, _postponed
    _folder_is_foreign = True
    postponed, _postponed = _postponed, []
    for found in postponed:
        found.adopt()
