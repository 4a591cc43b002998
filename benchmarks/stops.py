"""Stops on a million fixes: a fleet, and a tracker that is parked for days at one fix a second."""

import time

import numpy as np
import pandas as pd

from dbscan_explorer import cluster

ROWS, METRE = 1_000_000, 1 / 111_195


def fixes(speeds: list[float], vans: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    legs = random.choice(speeds, (ROWS // 2000, 1)) * random.normal(size=(ROWS // 2000, 2))
    north, east = (legs.repeat(2000, axis=0).cumsum(axis=0) + random.normal(0, 12, (ROWS, 2))).T
    van, seconds = np.divmod(np.arange(ROWS), ROWS // vans)
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta(seconds, "s")
    frame = pd.DataFrame({"van": van, "time": times, "lat": north * METRE, "lon": east * METRE})
    return frame.sample(frac=1, random_state=0)


def stops():
    for name, frame in {"a fleet": fixes([0, 0, 1.4, 11], 20), "parked": fixes([0], 1)}.items():
        cluster(frame[:1000], stops="10min")  # this compiles the kernels
        start = time.process_time()
        found = cluster(frame, stops="10min", eps="50m")
        print(f"{name}: {time.process_time() - start:.2f} s of CPU for {len(found.clusters):,} stops")
