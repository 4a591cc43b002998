"""Union-find that threads can share without locks. `root` points each index toward its group's root."""

from dbscan_core._kernels.compiling import inlined, lean_kernel, signed, unsigned
from dbscan_core._kernels.simd import swap_if
from dbscan_core.metrics import Indices


@inlined
def find(root: Indices, index: int) -> int:
    at = unsigned(index)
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


@lean_kernel
def unite_pairs(root: Indices, a: Indices, b: Indices) -> None:
    for pair in range(len(a)):
        unite(root, signed(a[pair]), signed(b[pair]))


@inlined
def top_of(root: Indices, index: int) -> int:
    """`find` for shallow trees: it takes the first two steps without a test, and writes nothing."""
    top = unsigned(root[unsigned(root[unsigned(index)])])
    while root[top] != top:
        top = unsigned(root[top])
    return signed(top)


@lean_kernel
def flatten(root: Indices, start: int, stop: int) -> None:
    """Point indices straight at their roots."""
    for index in range(start, stop):
        root[unsigned(index)] = top_of(root, index)
