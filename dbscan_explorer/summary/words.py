"""Splits texts into words."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_MOST_LETTERS = 1_000  # only this much of a text is read, since its beginning tells its topic
# Japanese writes its grammar in hiragana, which therefore separates words as a space does.
_BETWEEN_WORDS = r"(?:[^\pL\pM\pN]|\p{Hiragana})+"


def words_in(texts: pd.Series) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """For every word in turn, the index of its text and its index in the vocabulary; and the vocabulary.

    Words are in lower case, and start with a letter. Chinese has no spaces, and is cut into character pairs.
    """
    # A column without any value keeps Arrow's type null, whichever type is asked for.
    cells = pa.chunked_array([pa.array(texts)]).cast(pa.large_string()).combine_chunks().fill_null("")
    cells = pc.utf8_lower(pc.utf8_slice_codeunits(cells, 0, _MOST_LETTERS))
    # Splitting at spaces is many times quicker than by a pattern, which then sees each piece only once.
    pieces = pc.utf8_split_whitespace(cells)
    distinct = pieces.flatten().dictionary_encode()
    spaced = pc.replace_substring_regex(distinct.dictionary, r"https?://.*|\S+@\S+\.\S+", "")
    spaced = pc.replace_substring_regex(spaced, r"(\p{Han}{2})", r" \1 ")
    parts = pc.split_pattern_regex(spaced, _BETWEEN_WORDS).take(distinct.indices)
    owners = pc.list_parent_indices(pieces).to_numpy()[pc.list_parent_indices(parts).to_numpy()]
    words = parts.flatten().dictionary_encode()
    codes = words.indices.to_numpy()
    is_word = pc.match_substring_regex(words.dictionary, r"^\pL.").to_numpy(zero_copy_only=False)[codes]
    return owners[is_word], codes[is_word], words.dictionary
