"""New values for some fields of a frozen record, typed by the record's own fields."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, ParamSpec, TypeVar

Record = TypeVar("Record", bound=Any)
Keywords = ParamSpec("Keywords")
T = TypeVar("T")


@dataclass(frozen=True)
class Change(Generic[Record]):
    values: Record
    names: tuple[str, ...]  # the fields of `values` that count

    @classmethod
    def between(cls, old: Record, new: Record) -> "Change[Record]":
        return cls(new, tuple(name for name, value in vars(new).items() if value != getattr(old, name)))

    def applied_to(self, old: Record) -> Record:
        return replace(old, **{name: getattr(self.values, name) for name in self.names})


def by_keyword(
    record: Callable[Keywords, Record], action: Callable[[Change[Record]], T]
) -> Callable[Keywords, T]:
    """Makes the action from keywords. mypy checks them as it would for the record's own constructor."""
    return lambda *unused, **values: action(Change(record(*unused, **values), tuple(values)))
