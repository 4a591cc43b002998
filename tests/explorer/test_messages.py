"""The app's form of a message that names an option of the command line."""

import pytest

from dbscan_explorer.ui.messages import without_options


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Say it with --unit COLUMN=UNIT, or not.", 'Say it under "Units" in the sidebar, or not.'),
        ("Keep 1.5 with --range instead.", 'Keep 1.5 under "Weights and rows" in the sidebar instead.'),
        ("Stops need times. Name them with --time. Or not.", "Stops need times. Or not."),
        ("Run:\ndbscan-explorer cluster FILE --recipe R", "Run:\ndbscan-explorer cluster FILE --recipe R"),
        ("run --fast.csv: 9 rows. Latitude: y --old", "run --fast.csv: 9 rows. Latitude: y --old"),
        ('No. Column "a. b with --unit" is empty.', 'No. Column "a. b with --unit" is empty.'),
    ],
)
def test_options_give_way_and_the_users_text_stays(message, shown):
    assert without_options(message) == shown
