"""Messages are written once, with the command line's options. The app names its own controls instead."""

import re

_PLACES = {
    "unit": 'under "Units" in the sidebar',
    "columns": 'under "Columns" in the sidebar',
    "by": 'under "Separately for each…"',
    "utc": "in the sidebar",
    "range": 'under "Weights and rows" in the sidebar',
}
_QUOTED = r'"[^"]*"'  # the user's own text, which stays as it is
_OPTION = re.compile(rf"{_QUOTED}|with --([a-z-]+)(?: [A-Z]{{2}}[A-Z=]*\b)?")
_SENTENCE = re.compile(rf"(?>{_QUOTED}|.)+?(?:\.\s+|$)", re.DOTALL)


def without_options(message: str) -> str:
    """Replaces "with --option" by the place of its control. If it has none, its sentence is left out.

    Examples
    --------
    >>> without_options("State its unit with --unit COLUMN=UNIT. Or name it with --time.")
    'State its unit under "Units" in the sidebar.'
    """
    if "with --" not in message:
        return message
    first, *others = _SENTENCE.findall(_OPTION.sub(lambda found: _PLACES.get(found[1], found[0]), message))
    kept = [sentence for sentence in others if "with --" not in re.sub(_QUOTED, "", sentence)]
    return "".join([first, *kept]).rstrip()  # the first sentence names the cause
