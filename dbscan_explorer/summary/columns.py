"""Which of a table's columns can describe clusters, and their values as people read them."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dbscan_core.neighbours import nearest
from dbscan_explorer import limits
from dbscan_explorer.defaults import column_choice
from dbscan_explorer.defaults.missing_codes import find_missing_codes
from dbscan_explorer.features import Features
from dbscan_explorer.features.columns import kind_of, local_seconds, numbers_of, sample_of, usable_columns
from dbscan_explorer.features.remembering import remembered
from dbscan_explorer.features.units import format_number, format_value, name_without_unit, unit_of
from dbscan_explorer.tables import Table
from dbscan_explorer.tables.place_names import words_of
from dbscan_explorer.tables.typed import SHORTEST_VECTOR
from dbscan_explorer.wording import shortened

_ROWS_LOOKED_AT = 2_000
_MOST_COLUMNS = 200  # the limit for numbers, and again for categories, so that wide tables stay quick
_FREE_TEXT_WORDS = 3.5  # free text averages this many words a cell; names of people and places have fewer
_WORDS_BESIDE_EMBEDDING = 1.5  # titles and queries are short, but ids and most labels are one word
_FEW_VALUES = 20  # so few repeated sentences are the answers to a question, not free text
_MOST_LETTERS = 60
MOST_DIGITS = 12  # any further ones are the noise of arithmetic
_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "email", "phone"}
_IDS = (column_choice.ROW_NUMBER, column_choice.IDENTIFIER)
_SAY_NOTHING = (*_IDS, column_choice.CONSTANT, column_choice.EMPTY)
_PLACE_WORDS = {"place", "location", "locality", "address", "street", "site", "station", "town", "city"}
# On a map these say who measured a position and how well. That goes by region, so it would describe clusters.
_SOURCE_WORDS = {"net", "network", "source", "agency", "updated", "status"}
_BOOKKEEPING = _SOURCE_WORDS | {"error", "nst", "dmin", "rms", "gap"}
_BEARINGS = {"heading", "course", "cog", "bearing"}  # on a map; 359° is no higher than 1°
_CODE_WORDS = {"type", "kind", "status", "cargo"}  # whole numbers under these names are categories
_DAY = 86_400
_LETTERS_READ = 1_000  # only this much of a text is read, since its beginning tells its topic
# Japanese writes its grammar in hiragana, which therefore separates words as a space does.
_BETWEEN_WORDS = r"(?:[^\pL\pM\pN]|\p{Hiragana})+"
_codes_of = remembered(find_missing_codes)


@dataclass(frozen=True)
class Columns:
    """The columns that can describe clusters, clustered or not. Ids, row numbers and vectors cannot."""

    numbers: tuple[str, ...]  # dates and times too
    categories: tuple[str, ...]
    texts: tuple[str, ...]  # the columns of free text, first the one that best fits the clustered values
    is_embedding: bool  # the clustered values mean nothing one by one
    titles: dict[str, str]  # "bill length" for bill_length_mm
    place: str | None  # on a map, the column that names each row's place

    @property
    def text(self) -> str | None:
        """The column that keywords and typical texts come from."""
        return self.texts[0] if self.texts else None


@remembered
def telling_columns(features: Features) -> Columns:
    table, space = features.table, features.space
    rows = features.rows[sample_of(len(features.rows), _ROWS_LOOKED_AT)]
    samples = {column: numbers_of(table, column, rows) for column in usable_columns(table)}
    reasons = {column: column_choice.reason_against(table, column, samples[column]) for column in samples}
    numbers, categories, texts = [], [], []
    clustered = [column for column in space.columns if column not in table.vectors]
    is_embedding, is_wide = len(clustered) < len(space.columns), len(clustered) >= SHORTEST_VECTOR
    takes_short_texts = is_embedding or (is_wide and space.distance.by_direction)
    # A date says more than the digits that it was read from.
    unused = table.not_features - {*table.dated.values()} | {*filter(table.is_coded_date, table.dated)}
    others = [c for c in table.frame if space.distance.on_globe and c not in space.constrained_columns]
    place = next((c for c in others if _names_places(table, c)), None)
    unused |= {c for c in others if c == place or is_bookkeeping(table, c) or _ends_in(c, _BEARINGS)}
    for column in table.frame.columns:
        reason = reasons.get(column)
        if column in table.vectors or column in space.columns or column in unused:
            continue
        if column in samples:
            values = np.unique(samples[column][np.isfinite(samples[column])])
            is_code = column in space.by or reason == column_choice.CLASS_LABEL or set(values) == {0, 1}
            is_code |= _ends_in(column, _CODE_WORDS) and not (values % 1).any()
            if is_code and kind_of(table, column) == "number":
                categories.append(column)
            elif reason not in _SAY_NOTHING and not _ends_in(column, _ID_WORDS):
                numbers.append(column)
            continue
        cells = table.frame[column].take(rows).dropna()
        variety, words = cells.nunique(), len(words_in(cells)[0]) / max(len(cells), 1)
        repeats = 2 * variety <= len(cells)
        if column in space.by:
            categories.append(column)
        elif _ends_in(column, _ID_WORDS) or column in table.derived.values():
            continue
        elif words >= _FREE_TEXT_WORDS and (variety > _FEW_VALUES or not repeats):
            texts.append(column)
        elif variety > 1:
            texts += [column] if takes_short_texts and words >= _WORDS_BESIDE_EMBEDDING else []
            categories += [column] if repeats else []
    texts = _best_fitting_first(features, texts) if len(texts) > 1 else texts
    if texts and is_wide:
        clustered, is_embedding = [], True
    numbers = [*clustered[:: len(clustered) // _MOST_COLUMNS + 1], *numbers[:_MOST_COLUMNS]]
    titles = {column: _title(column) for column in table.frame.columns}
    uses = Counter(titles.values())
    titles = {column: title if uses[title] == 1 else column for column, title in titles.items()}
    categories = categories[:_MOST_COLUMNS]
    return Columns(tuple(numbers), tuple(categories), tuple(texts), is_embedding, titles, place)


def _best_fitting_first(features: Features, columns: list[str]) -> list[str]:
    """By how many more words a row shares with a near row than with a random one, and then by length."""
    some = np.random.default_rng(0).permutation(sample_of(len(features.rows), _ROWS_LOOKED_AT))
    half, points = len(some) // 2, features.points[some]
    near = half + nearest(points[half:], points[:half], features.metric)[0]

    def fit(column: str) -> tuple[float, int]:
        cells = features.table.frame[column].take(features.rows[some])
        owners, codes, vocabulary = words_in(cells)
        span = max(len(vocabulary), 1)
        owners, codes = np.divmod(pairs := np.unique(owners * span + codes), span)
        rarity = np.log(len(some) / np.bincount(codes)[codes])[owners < half]
        owners, codes = owners[owners < half], codes[owners < half]
        with_near, by_chance = (np.isin(row * span + codes, pairs) for row in (near[owners], half + owners))
        gains = rarity * with_near - rarity * by_chance
        gain = max(gains.sum() - 2 * np.linalg.norm(gains), 0) / (rarity.sum() or 1)  # less 2 standard errors
        # Near rows share a label's words best of all, so a column counts by its share of distinct cells.
        return float(gain * cells.nunique() / len(some)), len(pairs)

    return sorted(columns, key=fit, reverse=True)


def _names_places(table: Table, column: str) -> bool:
    words = [word for word in words_of(column) if word != "name"]
    return kind_of(table, column) == "text" and not _PLACE_WORDS.isdisjoint(words[-1:])


def is_bookkeeping(table: Table, column: str) -> bool:
    """The kind of another column's measurement counts too, as in magType."""
    *subject, last = words_of(column) or [""]
    return last in _BOOKKEEPING or (last == "type" and " ".join(subject) in table.frame.columns)


def _ends_in(column: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(column)[-1:])


def _title(column: str) -> str:
    return shortened(name_without_unit(column).replace("_", " ").strip() or column, _MOST_LETTERS)


def missing_codes(features: Features) -> tuple[tuple[str, float], ...]:
    """Missing-value codes: the recipe's for the columns that it uses, and detected ones for the others."""
    space, found = features.space, _codes_of(features.table)
    used = {*space.columns, *space.constrained_columns, space.weights}
    others = [(column, code) for column in found if column not in used for code in found[column]]
    return (*space.missing_codes, *others)


def numbers_in(features: Features, column: str, rows: np.ndarray) -> np.ndarray:
    """A column's numbers in these rows of the table, with NaN for blanks, missing codes and infinities."""
    values = numbers_of(features.table, column, rows)
    codes = [code for name, code in missing_codes(features) if name == column]
    return np.where((np.abs(values) <= limits.MAX_VALUE) & ~np.isin(values, codes), values, np.nan)


def categories_in(features: Features, column: str, rows: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """For these rows of the table: an index into the column's values, or -1 for a blank, and those values."""
    return as_categories(features.table.frame[column].take(rows))


def as_categories(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, values = pd.factorize(cells.mask(np.isinf(cells)) if cells.dtype.kind == "f" else cells)
    return codes, [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values.tolist()]


def spread_of(features: Features, column: str) -> float:
    """A column's spread: about a standard deviation, but robust to outliers."""
    values = numbers_in(features, column, features.rows[sample_of(len(features.rows), _ROWS_LOOKED_AT)])
    values = values[np.isfinite(values)]
    return float(np.subtract(*np.percentile(values, [95, 5])) / 3 or np.ptp(values)) if len(values) else 0.0


def rough_values(features: Features, column: str, values: np.ndarray) -> list[str]:
    """Values such as means, with their unit, and only the digits that matter beside the column's spread."""
    table, spread = features.table, spread_of(features, column)

    def rough(value: float) -> float:
        if not math.isfinite(value) or spread < 1 / limits.MAX_VALUE:
            return value
        if kind_of(table, column) == "number":
            return round(value, 1 - math.floor(math.log10(np.clip(abs(value), spread / 10, spread)))) + 0.0
        step = _DAY if spread > 10 * _DAY else 60 if spread > 600 else 1
        return value - local_seconds(table, column, value) % step

    return [in_full(table, column, rough(value)) for value in values.tolist()]


def in_full(table: Table, column: str, value: float) -> str:
    """A value that is rounded already, with its unit. A northing to the decimetre needs eight digits."""
    text = format_value(table, column, value)
    if not text or kind_of(table, column) != "number":
        return text
    number = format_number(value, MOST_DIGITS)
    return f"{number if abs(value) >= 10_000 else number.replace(',', '')} {unit_of(table, column)}".strip()


def percent(share: float) -> str:
    """A share as a percentage, which is never rounded to 0% or 100%."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def words_in(texts: pd.Series) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """For every word in turn, the index of its text and its index in the vocabulary; and the vocabulary.

    Words are in lower case, and start with a letter. Chinese has no spaces, and is cut into character pairs.
    Addresses, and HTML's entities such as &amp;, are no words.
    """
    # A column without any value keeps Arrow's type null, whichever type is asked for.
    cells = pa.chunked_array([pa.array(texts)]).cast(pa.large_string()).combine_chunks().fill_null("")
    cells = pc.utf8_lower(pc.utf8_slice_codeunits(cells, 0, _LETTERS_READ))
    # Splitting at spaces is many times quicker than by a pattern, which then sees each piece only once.
    pieces = pc.utf8_split_whitespace(cells)
    distinct = pieces.flatten().dictionary_encode()
    spaced = pc.replace_substring_regex(distinct.dictionary, r"https?://.*|\S+@\S+\.\S+|&#?\w+;", " ")
    spaced = pc.replace_substring_regex(spaced, r"(\p{Han}{2})", r" \1 ")
    parts = pc.split_pattern_regex(spaced, _BETWEEN_WORDS).take(distinct.indices)
    owners = pc.list_parent_indices(pieces).to_numpy()[pc.list_parent_indices(parts).to_numpy()]
    words = parts.flatten().dictionary_encode()
    codes = words.indices.to_numpy()
    is_word = pc.match_substring_regex(words.dictionary, r"^\pL.").to_numpy(zero_copy_only=False)[codes]
    return owners[is_word], codes[is_word], words.dictionary
