"""Union-find that threads can share without locks. `root` points each place toward its group's root."""

from dbscan_core.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core.lanes import swap_if
from dbscan_core.metrics import Indices


@inlined
def find(root: Indices, place: int) -> int:
    at = unsigned(place)
    while root[at] != at:
        root[at] = root[unsigned(root[at])]
        at = unsigned(root[at])
    return signed(at)


@inlined
def unite(root: Indices, one: int, other: int) -> int:
    """Returns the root of both."""
    while True:
        one, other = find(root, one), find(root, other)
        low, high = (one, other) if one < other else (other, one)
        if low == high or swap_if(root, high, high, low):
            return low


@inlined
def top_of(root: Indices, place: int) -> int:
    """`find` for shallow trees: it takes two steps unasked, and writes nothing."""
    top = unsigned(root[unsigned(root[unsigned(place)])])
    while root[top] != top:
        top = unsigned(root[top])
    return signed(top)


@lean_kernel
def flatten(root: Indices, start: int, stop: int) -> None:
    """Point places straight at their roots."""
    for place in range(start, stop):
        root[unsigned(place)] = top_of(root, place)
