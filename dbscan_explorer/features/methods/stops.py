"""Stops on tracks: the stretches in which a tracker stayed within ε for at least some time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dbscan_core import Hierarchy
from dbscan_core.constraints import Constraints
from dbscan_core.stops import Tracks
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import numbers_of
from dbscan_explorer.features.conversion import conversion
from dbscan_explorer.features.groups import widened
from dbscan_explorer.features.methods.method import Control, Labels, Method
from dbscan_explorer.features.points import Features
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import eps_unit, format_eps, format_span, measured_in, typed_span
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import list_of, quoted

STAY = Control("stops", "shortest stay", "within ε")
_MINUTES = [1, 1.5, *range(2, 11), 12, *range(15, 61, 5), 75, 90]
_HOURS = [2, 3, 4, 6, 8, 12, 24, 48]
ROUND_STAYS = np.array([10, 15, 20, 30, 45, *np.multiply(_MINUTES, 60), *np.multiply(_HOURS, 3600)])
_USUAL_SECONDS, _USUAL_SHARE = 600, 0.01  # a stay; for times without a unit it is a share of their range
_LEAST_INTERVALS = 2  # in a stay, so that two successive fixes of a sparse track are not yet a stop
_PROBES = 20_000
# A parked tracker's fixes lie a median of 1.7 standard errors apart, so this gives a radius of about seven.
_TIMES_THE_JITTER = 4
_METRES = (30, 200)  # GPS fixes jump further than they jitter, and a wider ε would take in slow traffic


@dataclass(frozen=True)
class Stops(Method):
    eps: float
    stops: float  # the shortest stay, in the numbers of the time column

    name, title, purpose = "stops", "Stops", "Find where a tracker stayed within ε for some time"
    controls = (Control("eps", "epsilon (ε)", "how far it may stray"), STAY)
    new_rows_join, has_one_eps = "fix of a stop within ε and the shortest stay", False
    by_density, on_tracks, noun, greatest = False, True, "stop", "longest"
    caveat = "A gap in the recording counts as a stay where the tracker wakes where it slept."
    min_points, min_cluster_size = 1, 1

    @classmethod
    def check(cls, given: Parameters, space: Space) -> None:
        super().check(given, space)
        if space.time is None:
            raise InputError("Stops need a column of times. Name it with --time.")
        if space.normal:
            remedy = "To find the stops of that period alone, keep its rows with --range."
            raise InputError(f"Stops cannot be combined with a normal period. {remedy}")
        if given.stops is not None and not 0 < given.stops < math.inf:
            raise InputError(f"The shortest stay must be above 0, not {given.stops:g}.")

    @classmethod
    def suggested(cls, features: Features, given: Parameters, quick: bool) -> tuple[Parameters, str]:
        stay = given.stops or usual_stay(features)
        chosen = "" if given.stops else f"Chose a shortest stay of {stay_in_words(features, stay)}. "
        if given.eps:
            return Parameters(stops=stay), chosen.strip()
        eps = _TIMES_THE_JITTER * _jitter(features.eps_of(tracks_of(features).displacements(stay, _PROBES)))
        eps = float(np.clip(eps, *_METRES)) if features.distance.on_globe else eps or 1.0
        why = "Chose ε: It is wider than the fixes stray while a tracker stands still."
        return Parameters(eps=float(f"{eps:.2g}"), stops=stay), chosen + why

    @classmethod
    def eps_sentence(cls, features: Features, eps: float | None) -> str:
        space = features.space
        each = f"for each {list_of([*map(quoted, space.by)])}" if space.by else "all as one track"
        unused = [word for word, used in {"limits": space.within, "weights": space.weights}.items() if used]
        order = f"The fixes are taken in order of {quoted(str(space.time))}, {each}."
        return order + (f" The {list_of(unused)} take no part." if unused else "")

    def rule(self, features: Features) -> tuple[float, float]:
        """The radius and the duration for the core, each a hair more lenient, as ε always is."""
        return float(features.radius(self.eps)), 2 * self.stops - widened(self.stops, times_of(features))

    def _label(self, features: Features, hierarchy: Hierarchy | None) -> Labels:
        labels = tracks_of(features).stops(*self.rule(features))
        return Labels(labels, labels >= 0, self, np.full(labels.max() + 1, self.eps))

    def sources(self, features: Features, found: Labels, new: Features) -> np.ndarray:
        def timed(some: Features) -> Features:
            return replace(some, constraints=Constraints(times_of(some), self.stops, some.group_codes))

        return super().sources(timed(features), found, timed(new))

    def headline(self, unit: str) -> str:
        return f"ε {format_eps(self.eps, unit)}"

    def describe(self, table: Table, space: Space, joint: str = ", ") -> str:
        stay = typed_span(table, space, str(space.time), self.stops)
        return f"{self.headline(eps_unit(table, space))}{joint}shortest stay {stay}"

    def settings(self, features: Features) -> dict[str, str]:
        return {
            "method": f"{self.title}. {self.eps_sentence(features, None)}",
            "stops": f"of {stay_in_words(features, self.stops)} or more",
            "eps": format_eps(self.eps, features.eps_unit),
        }

    def sentences_for_a_paper(self, features: Features) -> str:
        return (
            f"{self.eps_sentence(features, None)} A fix's run is the unbroken stretch of fixes around it "
            f"within {format_eps(self.eps, features.eps_unit)} of it. Runs of at least "
            f"{stay_in_words(features, self.stops)} were stops, and were joined where they shared a fix. "
            "Stops whose centres were linked by steps of at most that distance were one place."
        )


def times_of(features: Features) -> np.ndarray:
    return numbers_of(features.table, str(features.space.time), features.rows)


@remembered
def tracks_of(features: Features) -> Tracks:
    groups = features.groups.codes if features.groups else None
    with features.refusing(None):
        return Tracks(features.points, times_of(features), features.metric, groups)


def one_second(features: Features) -> float:
    """A second in the numbers of the time column. Times without a unit get one that suits their range."""
    if from_seconds := conversion("s", measured_in(features.table, str(features.space.time))):
        return from_seconds.factor
    return (float(f"{_USUAL_SHARE * np.ptp(times_of(features)):.1g}") or 1.0) / _USUAL_SECONDS


def usual_stay(features: Features) -> float:
    second = one_second(features)
    least = max(_USUAL_SECONDS, round(_LEAST_INTERVALS * tracks_of(features).usual_interval() / second))
    return float(f"{next(iter(ROUND_STAYS[least <= ROUND_STAYS]), least) * second:.14g}")


def stay_in_words(features: Features, stay: float) -> str:
    return format_span(features.table, str(features.space.time), stay)


def _jitter(displacements: np.ndarray) -> float:
    """The median of the displacements at rest, which Otsu's threshold on the logs parts from travel."""
    logs = np.sort(np.log(displacements[displacements > 0]))
    if len(logs) < 2:
        return float(np.exp(logs).sum())
    below = np.arange(1, len(logs))
    between = np.cumsum(logs - logs.mean())[:-1] ** 2 / (below * (len(logs) - below))
    return float(np.exp(logs[between.argmax() // 2]))
