"""The textbook algorithm's run, recorded so that any moment of it can be shown and told."""

from dataclasses import dataclass

import numpy as np

from dbscan_core.textbook import Step, StepKind, TextbookDBSCAN
from dbscan_explorer.features import Features
from dbscan_explorer.wording import counted

MOST_REPLAYED = 2000
SPEEDS = (1, 3, 10, 30, 100)  # steps a second
_PICTURES_A_SECOND = 30  # above this speed, a picture moves on by several steps

PSEUDOCODE = {
    StepKind.VISIT: "for each point not yet seen:",
    StepKind.MARK_NOISE: "  too few neighbours? noise, for now",
    StepKind.START: "  enough? new cluster; queue them",
    StepKind.TAKE: "    take each point from the queue:",
    StepKind.RECLAIM: "      was noise? border after all",
    StepKind.MARK_BORDER: "      too few neighbours? border",
    StepKind.GROW: "      enough? core; queue new ones",
    StepKind.FINISH: "    queue empty: cluster complete",
}


@dataclass(frozen=True, eq=False)
class Moment:
    step: Step | None  # None before the first step and after the last
    labels: np.ndarray  # -1 where the point has joined no cluster yet
    is_core: np.ndarray
    is_noise: np.ndarray
    queue: np.ndarray  # from its front
    sentence: str


class Replay:
    """Position 0 is before the first step, position n after the nth, and `end` shows the result."""

    def __init__(self, features: Features, eps: float, min_points: int) -> None:
        self.features, self.min_points = features, min_points
        with features.refusing(min_points):
            radius = features.radius(eps)
            self.algorithm = TextbookDBSCAN(eps=radius, min_points=min_points, **features.for_core)
        self.steps = list(self.algorithm.steps())
        self.end = len(self.steps) + 1
        # For each point, the position at which this happens to it.
        self.rejected, self.queued, self.taken, self.joined = np.full((4, len(features.points)), self.end + 1)
        for position, step in enumerate(self.steps, 1):
            self.queued[list(step.queued)] = position
            if step.action is StepKind.MARK_NOISE:
                self.rejected[step.row] = position
            elif step.action is StepKind.TAKE:
                self.taken[step.row] = position
            elif step.action not in (StepKind.VISIT, StepKind.FINISH):
                self.joined[step.row] = position

    def at(self, position: int) -> Moment:
        joined = self.joined <= position
        waiting = np.flatnonzero((self.queued <= position) & (position < self.taken))
        step = self.steps[position - 1] if 0 < position < self.end else None
        ends = "No point has been seen yet." if position == 0 else "Every point has been seen. That is all."
        return Moment(
            step,
            np.where(joined, self.algorithm.labels, -1),
            joined & self.algorithm.is_core,
            ~joined & (self.rejected <= position),
            waiting[np.argsort(self.taken[waiting])],
            self._sentence(step) if step else ends,
        )

    def _sentence(self, step: Step) -> str:
        point, cluster = f"point {self.features.rows[step.row] + 1:,}", f"cluster {step.cluster}"
        weighted = self.features.weights is not None
        holds = f"a weight of {step.weight:,}" if weighted else counted(step.weight, "point")
        where = "ε and its limits or group" if self.features.constraints else "ε"
        count = f"Within {where} it has {holds}, itself included."
        few, enough = f"{step.weight:,} is under {self.min_points:,}", f"{step.weight:,} is enough"
        new = len(step.queued)
        queued = f"The queue gains {counted(new, 'point')}." if new else "It has nothing new for the queue."
        return {
            StepKind.VISIT: f"Visit {point}. {count}",
            StepKind.MARK_NOISE: f"{few}, so {point} is noise, for now.",
            StepKind.START: f"{enough}: {point} is core, and starts {cluster}. {queued}",
            StepKind.TAKE: f"Take {point} from the queue. {count}",
            StepKind.RECLAIM: f"A core point has reached {point}, which was noise: "
            f"it is border of {cluster}.",
            StepKind.MARK_BORDER: f"{few}: {point} is border of {cluster}, and adds nothing to the queue.",
            StepKind.GROW: f"{enough}: {point} is core, in {cluster}. {queued}",
            StepKind.FINISH: f"The queue is empty, so {cluster} is complete.",
        }[step.action]


@dataclass(frozen=True)
class Player:
    speed: int = SPEEDS[0]
    position: int = 0
    due: float | None = None  # when the next step is; None while paused

    @property
    def playing(self) -> bool:
        return self.due is not None

    def paused_at(self, position: int) -> "Player":
        return Player(self.speed, max(position, 0))

    def started(self, end: int) -> "Player":
        return Player(self.speed, 0 if self.position >= end else self.position, 0.0)

    def tick(self, end: int, now: float) -> "Player":
        """Move on if it is time. A slow browser misses no step."""
        moved = self
        if self.due is not None and now >= self.due:
            stride = max(1, self.speed // _PICTURES_A_SECOND)
            due = max((self.due or now) + stride / self.speed, now)
            moved = Player(self.speed, self.position + stride, due)
        return moved.paused_at(end) if moved.position >= end else moved
