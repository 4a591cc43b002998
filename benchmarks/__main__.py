"""python -m benchmarks [--quick] [NAME...]: runs the named benchmarks, or all of them, one after another."""

import argparse
from functools import partial

from benchmarks import (
    animation,
    browser,
    classroom,
    command_line,
    core,
    embeddings,
    library,
    maps,
    ordinary,
    parameter_map,
    stops,
    suggestions,
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("--quick", action="store_true", help="small sizes for the core")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a benchmark, or what precedes its colon")
    options = parser.parse_args()

    of_core = (core.fit, core.hierarchy, core.metrics, core.cuts, core.degenerate, core.scaling)
    of_core += (core.hdbscan, core.constraints, core.precomputed)
    in_browser = (browser.drag, browser.size_drag, browser.usual_drag, browser.start, browser.upload)
    in_browser += (browser.ten_million,)
    of_command = (command_line.features, command_line.first_run, command_line.large_file)
    of_command += (command_line.limits, command_line.interrupt)
    groups = {
        "core": {job.__name__: partial(job, not options.quick) for job in of_core},
        "suggestions": suggestions.PARTS,
        "python": _by_name(library.features),
        "ordinary": _by_name(ordinary.first_answer),
        "embeddings": _by_name(embeddings.topics),
        "command-line": _by_name(*of_command),
        "browser": _by_name(*in_browser, parameter_map.parameter_map, animation.animation),
        "maps": _by_name(maps.map_drag, maps.geometry, stops.stops),
        "server": _by_name(classroom.classroom, classroom.memory, classroom.descriptors),
    }
    jobs = {f"{group}:{name}": job for group, members in groups.items() for name, job in members.items()}
    if unknown := set(options.names) - {*groups, *jobs}:
        parser.error(f"there is no {unknown.pop()}; there are {', '.join(jobs)}")
    for name, job in jobs.items():
        if not options.names or {name, name.partition(":")[0]} & set(options.names):
            print(f"\n## {name}", flush=True)
            job()


def _by_name(*jobs):
    return {job.__name__: job for job in jobs}


if __name__ == "__main__":
    main()
