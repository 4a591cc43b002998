"""Small pieces of the sentences that users read."""

_MOST_LETTERS = 80


def quoted(text: str) -> str:
    """A name or a cell in quotes, shortened to fit a one-line message."""
    text = " ".join(text[: 4 * _MOST_LETTERS].split())
    return f'"{text if len(text) <= _MOST_LETTERS else text[: _MOST_LETTERS - 1] + "…"}"'


def shortened(name: str, most: int) -> str:
    """A name cut to `most` letters. The middle goes, since long names often differ only at the end."""
    return name if len(name) <= most else f"{name[: most - most // 3 - 1]}…{name[len(name) - most // 3 :]}"


def list_of(items: list[str], most: int = 6) -> str:
    """Joins as "a, b and c", cut short after `most` items."""
    if len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
