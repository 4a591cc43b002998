"""The settings, as one frozen value. Widgets, links, options, saved JSON and snippets are views of it."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import KW_ONLY, dataclass, fields, replace

from dbscan_explorer import limits
from dbscan_explorer.errors import InputError
from dbscan_explorer.metrics import METRICS, ON_SKY, TRUE_ANGLE, Metric
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.settings import check_limits, given_in, setting
from dbscan_explorer.wording import list_of, quoted

SCALINGS = ("none", "minmax", "standard", "robust", "log", "tolerance")
METHOD_NAMES = ("dbscan", "hdbscan", "kmeans", "stops")
REDUCTIONS = ("none", "pca", "umap")


@dataclass(frozen=True)
class RowFilter:
    """Keeps the rows whose cell is one of `values`, or else lies from `low` to `high`."""

    column: str
    values: tuple[str, ...] | None = None
    low: float | None = None
    high: float | None = None
    local: bool = False  # the ends are on each row's own clock, where rows of several zones are mixed


@dataclass(frozen=True)
class Space:
    """Which rows and columns become points, and how distance is measured between them.

    Parameters are the keys under "space" in docs/recipes.md, with tuples for lists.

    Examples
    --------
    >>> Space(("latitude", "longitude"), metric="haversine").distance.on_globe
    True
    """

    columns: tuple[str, ...] = setting({"--columns A,B": "the columns to cluster by"})
    scaling: str = setting({"--scale NAME": "the scaling of the columns"}, "none", choices=SCALINGS)
    metric: str = setting({"--metric NAME": "the distance"}, "euclidean", choices=tuple(METRICS))
    # One for each column under the scaling "tolerance"; in seconds for dates and times.
    tolerances: tuple[float, ...] = setting({"--tolerance COLUMN=VALUE...": "what is close: height=10cm"}, ())
    weights: str | None = setting({"--weights COLUMN": "how many times each row counts"}, None)
    # Pairs of a column and a number that stands for "missing" there.
    missing_codes: tuple[tuple[str, float], ...] = setting(
        {"--keep-codes": "take numbers such as -999 as they are, not as missing"}, ()
    )
    filters: tuple[RowFilter, ...] = setting(
        {
            "--keep COLUMN=A,B...": "cluster only the rows with these values",
            "--range COLUMN=LOW..HIGH...": "cluster only the rows in this range",
        },
        (),
    )
    inside: Inside | None = None
    every: int = setting({"--every N": "cluster a sample: the first row and every Nth after it"}, 1, least=1)
    # Pairs of a column and the largest difference between neighbours there; in seconds for dates and times.
    within: tuple[tuple[str, float], ...] = setting(
        {"--within COLUMN=VALUE...": "neighbours must also be this close, as in time=30min"}, ()
    )
    by: tuple[str, ...] = setting({"--by COLUMN...": "cluster separately for each value of this column"}, ())
    # Pairs of a column and its unit, where the file does not give it.
    units: tuple[tuple[str, str], ...] = setting(
        {"--unit COLUMN=UNIT...": "a column's unit, as in height=m"}, ()
    )
    reduction: str = setting({"--reduce NAME": "reduce the columns first"}, "none", choices=REDUCTIONS)
    reduced_columns: int = setting(
        {"--reduced-columns N": "how many columns the reduction leaves"}, 5, least=1
    )
    # Whether a row with 0 in every column is skipped, as a place without a fix.
    skip_origin: bool = False
    # Under the scaling "none", the unit that every column is converted to. Without one, none is converted.
    common_unit: str | None = None
    time: str | None = setting({"--time COLUMN": "the time of each fix, for --stops"}, None)
    # The columns that the outlier score standardises and looks at. Without any, it takes the clustered ones
    # as they are scaled and measured.
    scored: tuple[str, ...] = ()
    normal: RowFilter | None = setting(  # noqa: RUF009 (it gives a field)
        {"--normal COLUMN=LOW..HIGH": "cluster this period, and score the other rows against it"}, None
    )
    # Pairs of a column and a start s. Before the scaling, each value x becomes sign(x) · ln(1 + |x| / s).
    logs: tuple[tuple[str, float], ...] = setting(
        {"--log COLUMN=START...": "compare this column's values by their ratio, from about START up"}, ()
    )
    # For each column, its weight on each axis. The scaled columns are added up with these weights.
    projection: tuple[tuple[str, tuple[float, ...]], ...] = setting(
        {"--project COLUMN=W1,W2...": "add the scaled columns up, with these weights for each axis"}, ()
    )
    # Pairs of a column and a value that takes no part in fitting the scaling.
    far_values: tuple[tuple[str, float], ...] = setting(
        {"--far COLUMN=VALUE...": "leave this value out when the column's scale is worked out"}, ()
    )
    # Whether outer spaces and the kind of space set groups apart, as they did in recipes of 0.2.0.
    exact_groups: bool = False

    @property
    def distance(self) -> Metric:
        are_positions = len(self.columns) == 2 and self.scaling == "none"
        return TRUE_ANGLE if self.metric == ON_SKY and are_positions else METRICS[self.metric]

    @property
    def core_metric(self) -> str:
        return self.distance.core or self.metric

    @property
    def position(self) -> tuple[str, ...]:
        """The columns that are a position on the globe or in the sky, and mean nothing one by one."""
        return self.columns[:2] if self.distance.on_globe or self.distance.on_sky else ()

    @property
    def conditions(self) -> tuple[RowFilter, ...]:
        """What a row must pass to be clustered."""
        return (*self.filters, self.normal) if self.normal else self.filters

    @property
    def constrained_columns(self) -> list[str]:
        return [*self.limited_columns, *self.by]

    @property
    def limited_columns(self) -> list[str]:
        """The columns of numbers that take part beside the distance."""
        return [*([] if self.time is None else [self.time]), *dict(self.within)]

    @property
    def is_reduced(self) -> bool:
        return self.reduction != "none" or bool(self.projection)

    @property
    def without_reduction(self) -> Space:
        return replace(self, reduction=Space.reduction, reduced_columns=Space.reduced_columns, projection=())

    def check(self) -> None:
        """Refuse what could be clustered on no table."""
        check_limits(self)
        if not self.columns:
            raise InputError("Choose at least one column.")
        for names in (self.columns, self.by, [column for column, _ in self.within]):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise InputError(f"Column {quoted(repeated[0])} is chosen twice.")
        if self.distance.on_globe and len(self.columns) != 2:
            raise InputError(f"The {self.metric} distance needs two columns, latitude and longitude.")
        if self.distance.on_globe and (self.scaling != "none" or self.reduction != "none"):
            step = "reduction" if self.scaling == "none" else "scaling"
            raise InputError(
                f"The {self.metric} distance measures metres on the globe, so it takes no {step}."
            )
        if self.scaling == "tolerance":
            if len(self.tolerances) != len(self.columns):
                raise InputError(f"Give one tolerance for each of {list_of([*map(quoted, self.columns)])}.")
            for column, tolerance in zip(self.columns, self.tolerances, strict=True):
                if not 1 / limits.MAX_VALUE < tolerance < math.inf:
                    raise InputError(f"The tolerance of {quoted(column)} must be above 0, not {tolerance:g}.")
        for column, limit in self.within:
            if not 0 <= limit < math.inf:
                raise InputError(f"The limit on {quoted(column)} must be 0 or more, not {limit:g}.")
        if twice := [column for column in self.columns if column in self.constrained_columns]:
            raise InputError(
                f"Column {quoted(twice[0])} sets a limit or the groups, so it takes no part in the distance. "
                "Leave it out of the columns."
            )
        if self.distance.on_sky:
            self._check_sky()
        self._check_logs_and_projection()
        if self.inside:
            self.inside.check()

    def _check_sky(self) -> None:
        if len(self.columns) < 2 or not dict(self.logs).keys().isdisjoint(self.position):
            raise InputError("The angular distance needs right ascension and declination, without logs.")
        if len(self.columns) == 2 and self.is_reduced:
            raise InputError("The angular distance between positions alone takes no reduction.")
        if self.scaling == "tolerance" and self.tolerances[0] != self.tolerances[1]:
            raise InputError(
                "Under the angular distance, give right ascension and declination one tolerance."
            )

    def _check_logs_and_projection(self) -> None:
        for column, start in self.logs:
            if column not in self.columns or self.scaling == "tolerance" or self.distance.on_globe:
                raise InputError(f"A log needs {quoted(column)} among the columns, and no tolerances or map.")
            if not 1 / limits.MAX_VALUE < start < math.inf:
                raise InputError(f"The log of {quoted(column)} must start above 0, not at {start:g}.")
        if not self.projection:
            return
        if self.metric != "euclidean" or self.reduction != "none":
            raise InputError("A projection goes with the Euclidean distance, and with no other reduction.")
        weights = dict(self.projection)
        counts = {len(own) for own in weights.values()}
        if weights.keys() != {*self.columns} or len(counts) > 1 or not 0 < min(counts) <= len(weights):
            raise InputError("A projection needs as many weights for every column, and at most one a column.")
        if not all(abs(weight) < limits.MAX_VALUE for own in weights.values() for weight in own):
            raise InputError("The weights of a projection must be finite numbers.")


PLANE = Space(("x", "y"))  # of drawings and generated shapes


@dataclass(frozen=True)
class Settings:
    """A space, and the parameters of the method that clusters it."""

    space: Space
    min_points: int = setting(
        {"--min-points M": "neighbours that make a core point, itself included"}, least=1
    )
    eps: float = setting({"--eps E": "in the data's own units unless --scale is given; 100m or 2km on a map"})

    _: KW_ONLY
    method: str = setting(
        {"--method NAME": "hdbscan gives each cluster its own ε, and kmeans cuts parts"},
        "dbscan",
        choices=METHOD_NAMES,
    )
    min_cluster_size: int = setting({"--min-cluster-size N": "smaller clusters become noise"}, 1, least=1)
    selection: str = setting(
        {"--selection NAME": "HDBSCAN's most stable clusters, or its finest"}, "eom", choices=("eom", "leaf")
    )
    assign: str = setting(
        {"--assign NAME": "which noise rows join the nearest cluster; fringe leaves out real outliers"},
        "none",
        choices=("none", "fringe", "all"),
    )
    count: int | None = setting(
        {"--count K": "split the rows into this many parts, by K-means"}, None, least=1
    )
    # In seconds for dates and times, and else in the time column's own numbers.
    stops: float | None = setting({"--stops DURATION": "find stays within ε of this long, as in 10min"}, None)

    # Whether the smallest size holds where DBSCAN stands in for HDBSCAN. In recipes of 0.2.0 it did not.
    stand_in_keeps_size: bool = True
    # Whether K-means keeps a few far rows from taking a centre. Every new split does.
    trims: bool = False

    def check(self) -> None:
        check_limits(self)
        self.space.check()


@dataclass(frozen=True)
class Parameters:
    """Some of a method's parameters, as in `Settings`. None leaves one to the app."""

    eps: float | None = None
    min_points: int | None = None
    min_cluster_size: int | None = None
    selection: str | None = None
    stand_in_keeps_size: bool | None = None
    assign: str | None = None
    count: int | None = None
    trims: bool | None = None
    stops: float | None = None

    def __or__(self, later: Parameters) -> Parameters:
        """These, with the `later` ones in their place. A new size holds under an old recipe too."""
        earlier = replace(self, stand_in_keeps_size=None) if later.min_cluster_size else self
        return replace(earlier, **given_in(later))


@dataclass(frozen=True)
class Inside(Settings):
    """Keeps the rows of one cluster of an earlier clustering."""

    cluster: int = setting({}, least=0)

    @classmethod
    def of(cls, settings: Settings, cluster: int) -> Inside:
        return cls(cluster=cluster, **{part.name: getattr(settings, part.name) for part in fields(Settings)})


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """What is reported besides the clusters. None of it changes a label."""

    # Pairs of a column and a kind of statistic.
    stats: tuple[tuple[str, str], ...] = setting(
        {"--stat COLUMN=KIND...": "for each cluster: sum, mean, median, min, max or share:VALUE"}, ()
    )
    compare: str | None = setting(
        {"--compare COLUMN": "compare the groups by this column's conditions"}, None
    )


@dataclass(frozen=True)
class Recipe(Outcomes, Settings):
    """Everything that turns a file into labels.

    Parameters
    ----------
    space : Space
    min_points : int
        How many rows within `eps` make a row a core point, the row itself included.
    eps : float
        In scaled units, or in metres on latitude and longitude. Under HDBSCAN nothing splits below it, and
        it may be 0.
    reading : ReadOptions, optional
    method : {"dbscan", "hdbscan", "kmeans", "stops"}, default "dbscan"
    min_cluster_size : int, default 1
        Smaller clusters become noise. HDBSCAN takes it as at least 2.
    selection : {"eom", "leaf"}, default "eom"
        Which branches of the cluster tree HDBSCAN takes: the most stable, or the finest.
    assign : {"none", "fringe", "all"}, default "none"
        Which noise rows take the cluster of the nearest clustered row. "fringe" leaves out real outliers.
    count : int, optional
        The number of parts for K-means, which ignores `min_points` and `eps`.
    stand_in_keeps_size : bool, default True
        Whether `min_cluster_size` holds where the tree does not split, so that DBSCAN stands in.
    trims : bool, default False
        Whether K-means fits again without the rows of a tiny part, which then join the nearest centre.
    stats : tuple of (str, str)
        Columns, each with a statistic for the table of clusters, such as ("mag", "max").
    compare : str, optional
        The column of conditions by which the groups are compared.

    Examples
    --------
    >>> Recipe(Space(("x", "y"), scaling="standard"), min_points=5, eps=0.3).space.scaling
    'standard'
    """

    reading: ReadOptions = ReadOptions()  # noqa: RUF009 (it is frozen)
