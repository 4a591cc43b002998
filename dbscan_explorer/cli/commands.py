"""Runs the command that was asked for, and reports its failure. Heavy imports wait until needed."""

import sys
from collections.abc import Sequence
from importlib import import_module

from dbscan_explorer.cli import terminal
from dbscan_explorer.cli.parsers import PARSERS
from dbscan_explorer.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    terminal.fill_closed_streams()
    terminal.write_utf8()
    try:
        if arguments and arguments[0] in PARSERS:
            parsed = PARSERS[arguments[0]]().parse_intermixed_args(arguments[1:])
            with terminal.stopping_at_once(), terminal.collecting_rarely():
                if arguments[0] != "read":  # after an install, a second process shares the compiling
                    import_module("dbscan_core.warm_up").start_compiling(only_at_first=True)
                import_module(f"{__package__}.{arguments[0]}").run(parsed)
        else:
            from dbscan_explorer.cli.serve import app_parser, serve

            serve(app_parser().parse_args(arguments))
    except InputError as error:
        terminal.say(f"error: {error}")
        return 1
    except MemoryError:
        terminal.say("error: There is not enough memory for this. Use fewer rows or columns.")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
