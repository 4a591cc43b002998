"""How a result was made, in a paragraph that could go into a paper."""

import pandas as pd

from dbscan_explorer.features.methods.assigning import assignment_in_words
from dbscan_explorer.result import Result
from dbscan_explorer.summary.conditions import comparison_table
from dbscan_explorer.summary.describe import row_conditions, settings_of
from dbscan_explorer.summary.geometry import credit_for, whereabouts
from dbscan_explorer.summary.groups import conditions_of, is_compared
from dbscan_explorer.summary.members import Members
from dbscan_explorer.summary.stability import KEPT_SHARE, SAME_CLUSTER
from dbscan_explorer.wording import counted, list_of, quoted

_SCALINGS = {
    "none": "The values were used without scaling.",
    "minmax": "Each column was scaled to run from 0 to 1.",
    "standard": "Each column was standardised to a mean of 0 and a standard deviation of 1.",
    "robust": "Each column was centred on its median and divided by its interquartile range.",
    "log": "Each value x was replaced by sign(x) · ln(1 + |x|), and each column was then standardised.",
    "tolerance": "Each column was divided by its tolerance ({tolerances}).",
}


def method_paragraph(result: Result, resamples: int = 0) -> str:
    """`resamples` is how many `stability` made."""
    features, method, found, told = result.features, result.method, result.clustering, settings_of(result)
    table, space = features.table, features.space
    conditions = row_conditions(table, space)
    rows, total = len(features.rows), len(table.frame)
    which = f"{rows:,} of the" if rows < total else "The"
    is_proper_name = not (space.position or space.distance.by_direction)
    done = "clustered" if method.has_noise else "split"
    starts = list_of([f"{column} (s = {start:g})" for column, start in space.logs], most=40)
    sentences = [
        f"{which} {counted(total, 'row')} in {table.name} were {done} by {told['columns']}.",
        conditions and f"Rows were selected as follows: {'; '.join(conditions)}.",
        features.skipped and f"Rows without usable values were left out (n = {features.n_skipped:,}).",
        space.common_unit and f"All columns were converted to {space.common_unit}.",
        space.logs and f"Each value x of these columns was replaced by ln(1 + x / s): {starts}.",
        not space.distance.on_sphere and _SCALINGS[space.scaling].format_map(told),
        space.far_values and f"The scaling was fitted without {told['left out of the scaling']}.",
        space.projection and f"The rows were then projected onto {told['projection']}, given in the recipe.",
        "reduction" in told and f"The columns were reduced by {told['reduction']}.",
        space.weights and f"Each row was weighted by {space.weights}.",
        method.has_noise
        and f"The {space.metric.title() if is_proper_name else space.metric} distance was used"
        + (" before the reduction, and the Euclidean distance after it." if "reduction" in told else "."),
        space.within and method.by_density and f"Neighbours also had to lie within {told['within']}.",
        space.by and f"Rows were {done} separately by {told['by']}.",
        result.remark and "HDBSCAN's cluster tree did not split, so DBSCAN was used instead.",
        method.sentences_for_a_paper(features),
        found.before and assignment_in_words(method.assign),
        method.has_noise
        and f"This gave {counted(found.n_clusters, method.noun)}, and left {counted(found.n_noise, 'row')} "
        f"({found.n_noise / len(features.rows):.1%}) as noise.",
        space.normal and "The rows outside the normal period were labelled and scored against those in it.",
        resamples
        and f"Stability was assessed on {counted(resamples, 'random subsample')} of {KEPT_SHARE:.0%} of the "
        "rows, with the minimum counts reduced in proportion. A cluster counted as recovered where one in "
        f"the subsample matched it with a Jaccard index of at least {SAME_CLUSTER}, at the same "
        "settings or in the middle of the range of ε over which it lives.",
        is_compared(result)
        and f"The conditions {list_of([*map(quoted, conditions_of(result).categories)], most=8)} were "
        "compared with the groups as replicates, by the difference of their means.",
        is_compared(result)
        and comparison_table(result)["low"].notna().any()
        and "The 95% intervals are Welch's, without correction for several measures.",
        "The analysis was made with DBSCAN Explorer.",
        space.distance.on_globe and credit_for(pd.DataFrame({"place": whereabouts(Members(result))})),
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)
