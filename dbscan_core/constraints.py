"""Further conditions for two rows to be neighbours: nearness in extra columns, and the same group."""

import numpy as np
from numpy.typing import ArrayLike

from dbscan_core.metrics import Flags, Floats, InvalidArgument, as_numbers

_LARGEST_VALUE = 1e300  # so that no difference overflows
_LARGEST_CODE = 2**53  # so that codes stay distinct as floats


class Constraints:
    """Rows are neighbours only if they are also within each limit, and in the same group.

    The values take no part in the distance. A pair is within a limit when its float64 difference is at
    most the limit, with no tolerance: 0.4 - 0.3 is a little more than 0.1.

    Parameters
    ----------
    values : array-like of shape (rows,) or (rows, columns), optional
        Finite numbers, such as times in seconds.
    limits : float or array-like of shape (columns,), optional
        The largest difference allowed in each column of `values`, from zero.
    groups : array-like of shape (rows,) or (rows, columns), optional
        Whole-number codes. Neighbours are equal in every column.

    Examples
    --------
    >>> from dbscan_core import dbscan
    >>> visits = Constraints(values=[0, 30, 500, 510, 505], limits=30, groups=[7, 7, 7, 7, 8])
    >>> dbscan([[0], [1], [0], [1], [0]], eps=1, min_points=2, constraints=visits).labels.tolist()
    [0, 0, 1, 1, -1]
    >>> len(visits.take([0, 4]))
    2
    """

    def __init__(
        self, values: ArrayLike | None = None, limits: ArrayLike = (), groups: ArrayLike | None = None
    ) -> None:
        given = {"groups": groups, "values": values}
        parts = {name: _as_columns(array, name) for name, array in given.items() if array is not None}
        if len({len(part) for part in parts.values()}) != 1:
            raise InvalidArgument("constraints need values, groups, or both with the same number of rows")
        codes, width = parts.get("groups", np.empty((0, 0))), parts.get("values", np.empty((0, 0))).shape[1]
        if not ((np.abs(codes) < _LARGEST_CODE) & (codes == np.floor(codes))).all():
            raise InvalidArgument("groups must be whole numbers, smaller in size than 2 ** 53")
        sizes = as_numbers(limits, "limits").ravel()
        if len(sizes) != width or not (sizes >= 0).all():
            raise InvalidArgument(
                f"limits must hold a number from zero for each of {width} columns of values"
            )
        # A group is a column with a limit of zero.
        self.values, self.limits = np.hstack(list(parts.values())), np.append(np.zeros(codes.shape[1]), sizes)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: ArrayLike) -> "Constraints":
        """The constraints of some rows, given by their numbers or by a flag for each row."""
        return Constraints(self.values[np.asarray(rows) if np.size(rows) else slice(0)], self.limits)

    def allows(self, row: int) -> Flags:
        """Which rows may be neighbours of `row`."""
        return np.all(np.abs(self.values - self.values[row]) <= self.limits, axis=1)


def check_constraints(constraints: Constraints | None, rows: int) -> None:
    if constraints is not None and not (isinstance(constraints, Constraints) and len(constraints) == rows):
        raise InvalidArgument(f"constraints must be a Constraints with one entry for each of the {rows} rows")


def _as_columns(given: ArrayLike, name: str) -> Floats:
    array = as_numbers(given, name)
    if array.ndim not in (1, 2):
        raise InvalidArgument(f"{name} must be 1-D or 2-D, not of shape {array.shape}")
    if not (np.abs(array) <= _LARGEST_VALUE).all():
        raise InvalidArgument(f"{name} must be finite and at most {_LARGEST_VALUE} in size, with no NaN")
    return array[:, None] if array.ndim == 1 else array
