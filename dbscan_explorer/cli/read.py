"""`dbscan-explorer read`: a file as it is understood."""

from argparse import Namespace

from dbscan_explorer.cli.steps import check_paths, options_of, read_input
from dbscan_explorer.cli.terminal import STANDARD_STREAM, print_bytes
from dbscan_explorer.snippets.data import plain_csv


def run(arguments: Namespace) -> None:
    check_paths(arguments.files, [STANDARD_STREAM])
    table = read_input(arguments.files, options_of(arguments))
    print_bytes(plain_csv(table))
