"""K-means: cuts the rows into a number of parts, whether or not there are gaps between them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dbscan_core import Hierarchy
from dbscan_core.metrics import embed
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.columns import weighted_sample
from dbscan_explorer.features.methods.centres import (
    k_means,
    nearest_centres,
    silhouette,
    squared_distances,
    trimmed_k_means,
)
from dbscan_explorer.features.methods.method import Control, Labels, Method
from dbscan_explorer.features.points import Features
from dbscan_explorer.recipe import Parameters, Space
from dbscan_explorer.tables import Table
from dbscan_explorer.wording import counted

_MOST_PARTS = 500
_TRIED_COUNTS = range(2, 11)  # more parts than these are hard to tell apart in words
_LEAST_SHARE = 0.03  # a few far rows in a part of their own win the silhouette, and are of no use
_SCORED_ROWS = 1_000  # the silhouette measures all their pairs


@dataclass(frozen=True)
class Kmeans(Method):
    count: int
    trims: bool

    name, title, purpose = "kmeans", "K-means", "Split into parts, even where there are no gaps"
    controls = (Control("count", "parts", "how many to cut", least=2),)
    new_rows_join, has_one_eps = "centre", False
    by_density, has_noise, noun = False, False, "part"
    caveat = "Parts are convenient cuts, not groups that were found: K-means splits any table."
    eps, min_points, min_cluster_size = 0.0, 1, 1

    @classmethod
    def check(cls, given: Parameters, space: Space) -> None:
        super().check(given, space)
        if given.count and given.count > _MOST_PARTS:
            raise InputError(f'"count" must be at most {_MOST_PARTS}, not {given.count:,}.')

    @classmethod
    def suggested(cls, features: Features, given: Parameters, quick: bool) -> tuple[Parameters, str]:
        if given.count:
            return Parameters(trims=True), ""
        count, score = max(silhouettes(features).items(), key=lambda pair: pair[1])
        reason = f"Chose the count: {count} parts have the best silhouette, {score:.2f}. Counts above "
        reason += f"{_TRIED_COUNTS[-1]}, and further cuts that leave a tiny part, were not considered."
        return Parameters(count=count, trims=True), reason

    @classmethod
    def eps_sentence(cls, features: Features, eps: float | None) -> str:
        return " ".join([cls.caveat, *_departures(features)])

    def _label(self, features: Features, hierarchy: Hierarchy | None) -> Labels:
        points, weights = embed(features.points, features.metric)[0], features.weights
        labels = np.empty(len(points), np.int64)
        centres: list[np.ndarray] = []
        fit = trimmed_k_means if self.trims else k_means
        for rows in _rows_by_group(features.group_codes).values():
            own, parts, *_ = fit(points[rows], self.count, None if weights is None else weights[rows])
            labels[rows] = parts + len(centres)
            centres.extend(own)
        labels, order = pd.factorize(labels)
        return Labels(labels, labels >= 0, self, np.zeros(len(order)), centres=np.array(centres)[order])

    def sources(self, features: Features, found: Labels, new: Features) -> np.ndarray:
        assert found.centres is not None
        with features.refusing(None):
            points, ruler = embed(new.points, new.metric)
            shift = embed(features.points, new.metric)[1].shift
        points, firsts = np.ldexp(points, shift - ruler.shift), first_points(found)
        parts_in, sources = _rows_by_group(features.group_codes[firsts]), np.full(len(points), -1)
        for group, rows in _rows_by_group(new.group_codes).items():
            if (parts := parts_in.get(group)) is not None:
                sources[rows] = firsts[parts[nearest_centres(points[rows], found.centres[parts])[0]]]
        return sources

    def headline(self, unit: str) -> str:
        return f"K-means, k = {self.count:,}"

    def describe(self, table: Table, space: Space, joint: str = ", ") -> str:
        return self.headline("")

    def settings(self, features: Features) -> dict[str, str]:
        count = f"{self.count:,} in each group" if features.groups else f"{self.count:,}"
        return {"method": f"{self.title}. {self.eps_sentence(features, None)}", "count": count}

    def sentences_for_a_paper(self, features: Features) -> str:
        run = f"K-means (Lloyd, 1982) with k-means++ starts was asked for {counted(self.count, 'part')}."
        if self.trims:
            run += " The rows of any part with under a tenth of an even share were left out of the fit,"
            run += " and joined the nearest centre."
        return f"{run} {self.eps_sentence(features, None)}"


def first_points(found: Labels) -> np.ndarray:
    return np.unique(found.labels, return_index=True)[1]


def silhouettes(features: Features) -> dict[int, float]:
    """By useful count, on a sample that is drawn by weight. Under groups it is of the largest."""
    rows = max(_rows_by_group(features.group_codes).values(), key=len)
    weights = None if features.weights is None else features.weights[rows]
    rows = rows[weighted_sample(len(rows), weights, _SCORED_ROWS)]
    with features.refusing(None):
        points = embed(features.points[rows], features.metric)[0]
    distances = np.sqrt(squared_distances(points, points))
    scores = {}
    for count in _TRIED_COUNTS:
        _, parts, fitted = trimmed_k_means(points, count)
        if count == _TRIED_COUNTS[0] or np.bincount(parts).min() >= _LEAST_SHARE * len(parts):
            # A far row would spoil the score of every row in the part that it joins.
            scores[count] = silhouette(distances[fitted][:, fitted], pd.factorize(parts[fitted])[0])
    return scores


def _rows_by_group(codes: np.ndarray) -> dict[int, np.ndarray]:
    return dict(pd.Series(codes).groupby(codes).indices)


def _departures(features: Features) -> list[str]:
    """Sentences on the settings that K-means does not take as the other methods do."""
    distance, sentences = features.distance, []
    if distance.on_sphere:
        body = "globe" if distance.on_globe else "sphere"
        sentences.append(f"It measures straight lines through the {body}.")
    elif distance.by_direction:
        sentences.append("It measures straight lines between rows that are scaled to a length of 1.")
    elif distance.power != 2:
        sentences.append(f"It measures straight lines, not the {distance.title} distance.")
    return sentences + (["The limits take no part."] if features.space.within else [])
