"""Makes sample_data/vans.csv, a day of four made-up vans around Lyon, and their stops in vans_stops.csv.

vans_asleep.csv has the same day from trackers that sleep while they are parked.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parents[1] / "sample_data"
DEPOT = np.array([45.735, 4.885])
METRES_A_DEGREE = 111_195 * np.array([1, np.cos(np.radians(DEPOT[0]))])
DAY = pd.Timestamp("2025-03-04")
SECONDS_A_FIX, METRES_A_FIX, GPS_ERROR = 30, 230, 8


def drive(rng: np.random.Generator, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Fixes on a road with one bend, and a wait of a minute there, which is no stop."""
    bend = (start + end) / 2 + (end - start)[::-1] * [1, -1] * rng.uniform(-0.3, 0.3)
    out, on = (
        np.linspace(a, b, int(np.hypot(*(b - a)) // METRES_A_FIX) + 2)[1:]
        for a, b in [(start, bend), (bend, end)]
    )
    return np.vstack([out, bend, bend, on[:-1]])


def main() -> None:
    rng, tracks, stops, awake = np.random.default_rng(1), [], [], []
    market = np.array([2_900, -2_700])  # every van calls there first
    for number in range(4):
        angles = number * np.pi / 2 + np.linspace(-0.7, 0.7, 6)
        customers = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(3_000, 9_000, (6, 1))
        calls = [np.zeros(2), market, *customers, np.zeros(2)]
        van, leaves = f"van {number + 1}", DAY + pd.Timedelta(minutes=7 * 60 + 10 * number)
        fixes = np.empty((0, 2))
        for previous, call in zip([None, *calls], calls, strict=False):
            if previous is not None:
                fixes = np.vstack([fixes, drive(rng, previous, call)])
            count = int(rng.integers(6, 40)) * 60 // SECONDS_A_FIX + 1
            start, end = leaves + pd.to_timedelta(
                (len(fixes) + np.array([0, count - 1])) * SECONDS_A_FIX, "s"
            )
            stops.append((van, start, end, *(DEPOT + call / METRES_A_DEGREE)))
            fixes = np.vstack([fixes, np.tile(call, (count, 1))])
        places = DEPOT + (fixes + rng.normal(0, GPS_ERROR, fixes.shape)) / METRES_A_DEGREE
        times = pd.date_range(leaves, periods=len(fixes), freq=f"{SECONDS_A_FIX}s")
        tracks.append(pd.DataFrame(dict(van=van, time=times, latitude=places[:, 0], longitude=places[:, 1])))
        # A tracker sleeps after a minute and a half at rest, and wakes for the last fix before it drives on.
        at_rest = [(np.roll(fixes, shift, axis=0) == fixes).all(axis=1) for shift in (-1, 1, 2, 3, 4)]
        sleeps = np.logical_and.reduce(at_rest)
        sleeps[:4] = sleeps[-1] = False
        awake.append(tracks[-1][~sleeps])
    known = pd.DataFrame(stops, columns=["van", "start", "end", "latitude", "longitude"])
    for name, table in [
        ("vans", pd.concat(tracks)),
        ("vans_asleep", pd.concat(awake)),
        ("vans_stops", known),
    ]:
        table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.5f")


if __name__ == "__main__":
    main()
