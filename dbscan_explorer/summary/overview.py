"""What the Explore page says about the largest clusters, and about the one that is selected."""

from dataclasses import dataclass

from dbscan_explorer.names import RowNames
from dbscan_explorer.result import Result
from dbscan_explorer.summary.columns import telling_columns
from dbscan_explorer.summary.members import members_of
from dbscan_explorer.summary.oddest import odd_groups
from dbscan_explorer.summary.phrases import description, phrases
from dbscan_explorer.summary.profiles import ClusterProfile, Distribution, distributions, profile
from dbscan_explorer.summary.rules import Rule, rule
from dbscan_explorer.summary.texts import keywords, typical_texts
from dbscan_explorer.summary.verdict import Verdict, verdict

_MOST_DISTRIBUTIONS = 4


@dataclass(frozen=True, eq=False)
class Overview:
    """The lists are indexed by cluster. Names and groups are filled in only for the profile's clusters."""

    profile: ClusterProfile
    names: list[str]
    phrases: list[str]
    keywords: list[tuple[str, ...]]
    text_column: str | None
    verdict: Verdict


def overview(result: Result, names: RowNames) -> Overview:
    largest, named = profile(result), [""] * result.clustering.n_clusters
    told = phrases(result)
    for cluster in largest.clusters:
        named[cluster] = names.title(result.features.rows[members_of(result, cluster)]) if names else ""
        told[cluster] = description(result, cluster, told[cluster])
    for cluster in odd_groups(result):
        told[cluster] = ": ".join(filter(None, ["an odd group", told[cluster]]))
    text_column = telling_columns(result.features).text
    return Overview(largest, named, told, keywords(result), text_column, verdict(result))


@dataclass(frozen=True, eq=False)
class ClusterDetails:
    cluster: int
    distributions: list[Distribution]
    rule: Rule | None
    texts: list[str]


def cluster_details(result: Result, cluster: int) -> ClusterDetails:
    spreads = distributions(result, cluster, _MOST_DISTRIBUTIONS)
    return ClusterDetails(cluster, spreads, rule(result, cluster), typical_texts(result, cluster))
