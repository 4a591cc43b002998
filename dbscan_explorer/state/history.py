"""The datasets of a page, with the steps that undo and redo go through."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace

from dbscan_explorer.state.dataset import Dataset

UNDO_BYTES = 32 * 2**20  # for tables and names that only the earlier steps hold, besides one large step
_MOST_STEPS = 200

Datasets = tuple[Dataset, ...]  # the first is on show


def _sizes(datasets: Datasets) -> dict[int, int]:
    return {part: size for dataset in datasets for part, size in dataset.sizes.items()}


@dataclass(frozen=True)
class History:
    present: Datasets
    past: tuple[Datasets, ...] = ()  # the latest first, as in `future`
    future: tuple[Datasets, ...] = ()
    gesture: Hashable = None  # the drag that made the last step, while it goes on

    @property
    def nbytes(self) -> int:
        return sum(_sizes(sum((*self.past, *self.future), self.present)).values())

    @property
    def bytes_for_undo(self) -> int:
        return self.nbytes - sum(_sizes(self.present).values())

    def record(self, present: Datasets, gesture: Hashable = None) -> History:
        """A new step, unless nothing has changed or the same drag goes on."""
        if present == self.present:
            return self
        if gesture is not None and gesture == self.gesture:
            return replace(self, present=present)
        past, held, room = (self.present, *self.past)[:_MOST_STEPS], _sizes(present), UNDO_BYTES
        is_first_too_large = True
        for count, step in enumerate(past):
            own = {part: size for part, size in _sizes(step).items() if part not in held}
            held |= own
            if sum(own.values()) <= room:
                room -= sum(own.values())
            elif is_first_too_large:  # the data or names that were last replaced come back at any size
                is_first_too_large = False
            else:
                past = past[:count]
                break
        return History(present, past, (), gesture)

    def undo(self) -> History:
        return History(self.past[0], self.past[1:], (self.present, *self.future)) if self.past else self

    def redo(self) -> History:
        return History(self.future[0], (self.present, *self.past), self.future[1:]) if self.future else self
