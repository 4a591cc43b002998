"""Which settings of the survey are worth a look, and why."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dbscan_core.choosing.agreement import Panel
from dbscan_core.choosing.groupings import CHANCE, Grouping, Valleys, finest_groupings, likely_groupings
from dbscan_core.choosing.search import Search, Trial
from dbscan_core.choosing.survey import Rung, Survey
from dbscan_core.metrics import Floats

_VOTERS = 8
_LEAST_AGREEMENT = 0.4  # below this, the best of all settings finds too little of the groups to open on
_CLEAR_CREDIT = 0.05  # the credit of a grouping whose valleys stand alone
_MOST_OUTLIERS = 0.1  # with less noise than this, a single cluster parts nothing
_SAME = 0.9  # clusterings that agree this well are not really different
_FEW_PILES = 12


class Pick(NamedTuple):
    rung: Rung
    eps: float
    reason: str
    uneven: bool = False
    one_group: bool = False


def pick_settings(survey: Survey, valleys: list[Valleys], rungs: list[Rung]) -> Iterator[Pick]:
    """Best first, each on one of `rungs` and unlike those before it."""
    shown: list[np.ndarray] = []
    for pick in _all_picks(survey, valleys, rungs):
        labels = pick.rung.hierarchy.cut(pick.eps).labels
        if not shown or Panel(shown, [survey.weights] * len(shown)).agreement(labels).max() < _SAME:
            shown.append(labels)
            yield pick


def _all_picks(survey: Survey, valleys: list[Valleys], rungs: list[Rung]) -> Iterator[Pick]:
    others = _other_groupings(valleys)
    likely = likely_groupings(valleys, each_octave=_VOTERS)[:_VOTERS]
    if not likely:
        yield from _without_groups(survey, rungs)
        return
    beats_chance = _beats_chance(likely)
    places = finest_groupings(valleys) if beats_chance and survey.metric == "haversine" else []
    voters = places or likely

    weights = [_place_weights(survey, voter) if places else survey.weights for voter in voters]
    search = Search(rungs, voters + others, weights + [survey.weights] * len(others), valleys)
    votes = np.array([voter.credit for voter in voters] + [0] * len(others))
    best = search.best(votes / votes.sum(), rungs=3, rounds=2, on_map=bool(places))
    agreement = float(np.average(best.agreement, weights=votes))
    _, noise, _ = best.rung.stretches.profile_at(best.eps)
    parted = best.clusters > 1 or noise > _MOST_OUTLIERS
    convincing = beats_chance and parted and (bool(places) or agreement >= _LEAST_AGREEMENT)
    if not convincing:
        yield from _without_groups(survey, rungs)
        if best.clusters > 1:
            yield Pick(best.rung, best.eps, "The densest patches, which may be chance.")
    elif places:
        yield Pick(best.rung, best.eps, "The scale that tells the most busy places apart.")
    else:
        yield _groups_pick(best, voters, agreement)

    for index, grouping in enumerate(others, len(voters)):
        trial = search.best(np.arange(len(votes)) == index, rungs=1, rounds=1)
        if 1 < trial.clusters <= 2 * grouping.count and trial.agreement[index] >= _LEAST_AGREEMENT:
            finer = not convincing or trial.clusters > best.clusters
            yield Pick(trial.rung, trial.eps, _other_reason(finer, _is_doubtful(grouping, others[0])))
    if convincing:
        yield _one_group(rungs, "The coarsest view: one group, and any outliers.")


def _other_groupings(valleys: list[Valleys]) -> list[Grouping]:
    """One for each scale, of which two at most are doubtful."""
    groupings = likely_groupings(valleys, each_octave=1)
    doubtful = [grouping for grouping in groupings if _is_doubtful(grouping, groupings[0])]
    return ([grouping for grouping in groupings if grouping not in doubtful] + doubtful[:2])[:6]


def _is_doubtful(grouping: Grouping, likeliest: Grouping) -> bool:
    far_behind = grouping.count > likeliest.count and grouping.credit < likeliest.credit / 20
    return far_behind or not grouping.is_firm


def _place_weights(survey: Survey, grouping: Grouping) -> Floats:
    """Pairs grow as the square of a group's size. On a map that would leave only continents with a say."""
    return survey.weights / np.sqrt(np.bincount(grouping.groups, survey.weights))[grouping.groups]


def _beats_chance(voters: list[Grouping]) -> bool:
    """Chance rarely digs a valley of twice its usual strength, or a lesser one that stands alone."""
    deepest = max(voter.valleys.strengths[0] for voter in voters)
    return deepest > (CHANCE if voters[0].credit > _CLEAR_CREDIT else 2 * CHANCE)


def _groups_pick(trial: Trial, voters: list[Grouping], agreement: float) -> Pick:
    likeliest = voters[0]
    missed = (voter for voter, found in zip(voters, trial.agreement, strict=False) if found < 0.95)
    if any(voter.is_firm and voter.credit > likeliest.credit / 4 and voter.is_uneven for voter in missed):
        reason = (
            "No single ε serves this data: its dense groups merge before its sparse ones form. "
            "This is the best compromise."
        )
        return Pick(trial.rung, trial.eps, reason, uneven=True)
    if trial.clusters == 1:
        reason = "One dense group; the sparser rest is noise."
    elif not likeliest.is_firm:
        reason = "The likeliest groups, though the gaps between them are not much deeper than chance."
    elif agreement > 0.9:
        reason = "Keeps the dense groups whole, and apart from each other."
    else:
        reason = (
            "The groups touch or vary in density, so this gives up some of their edges to keep them apart."
        )
    return Pick(trial.rung, trial.eps, reason)


def _other_reason(finer: bool, doubtful: bool) -> str:
    if not finer:
        return "A coarser view: only the wider gaps part the groups."
    if doubtful:
        return "A finer view, along dips in density that may be chance."
    return "A finer view: shallower dips in density part the groups too."


def _without_groups(survey: Survey, rungs: list[Rung]) -> Iterator[Pick]:
    rows = len(survey.points)
    if 1 < rows <= _FEW_PILES and survey.typical_weight >= 3:
        # At a rung's own min_points the piles would be noise, unless the user chose it.
        rung = rungs[0] if survey.fixed else survey.rung(int(survey.weights.min().clip(2, 5)))
        spacing = survey.rung(1).edges.eps[0]
        if spacing > 0:
            yield Pick(rung, spacing / 2, "Only a few different rows, each repeated: each is a cluster.")
    if rows == 1:
        yield _one_group(rungs, "All the rows are the same, so any ε gives this.")
    elif rows < 8:
        yield _one_group(rungs, "Too few rows to tell clusters from chance: this shows one group.")
    else:
        where = " at this min_points" if survey.fixed else ""
        yield _one_group(rungs, f"No clear clusters{where}: this shows one group, and any outliers.")


def _one_group(rungs: list[Rung], reason: str) -> Pick:
    """On the lowest rung that leaves no stray clump beside the group."""
    usual = [rung for rung in rungs if rung.neighbours > 5] or rungs[-1:]
    picks = [Pick(rung, _outlier_eps(rung), reason, one_group=True) for rung in usual[:3]]
    return min(picks, key=lambda pick: pick.rung.stretches.profile_at(pick.eps)[0])


def _outlier_eps(rung: Rung) -> float:
    """Tukey's fence on the eps at which rows stop being noise, or more if the group would fall apart."""
    low, high, nearly_all = np.quantile(rung.hierarchy.join_distances, [0.25, 0.75, 0.97])
    fence = max(high + 1.5 * (high - low), nearly_all)
    values = np.append(fence, rung.edges.eps) * 1.001
    values = values[(values >= values[0]) & (values > 0)]
    whole = values[rung.hierarchy.profile(values).largest_share >= 0.98]
    return float(whole[0]) if len(whole) else 1.0
