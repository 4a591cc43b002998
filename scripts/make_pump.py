"""Writes sample_data/pump.csv: three made-up weeks of a water pump's sensors, with three faults."""

from pathlib import Path

import numpy as np
import pandas as pd


def pump() -> pd.DataFrame:
    """A reading every ten minutes. The pump runs fast by day and slowly by night, and is well for a week."""
    rng = np.random.default_rng(0)
    time = pd.date_range("2025-03-03", "2025-03-23 23:50", freq="10min")

    def during(start: str, end: str) -> np.ndarray:
        return (time >= start) & (time < end)

    def noise(spread: float) -> np.ndarray:
        return rng.normal(0, spread, len(time))

    load = np.where((time.hour >= 6) & (time.hour < 22), 1.0, 0.55) + noise(0.03)
    blocked = during("2025-03-12 09:00", "2025-03-12 15:00")  # the day's pressure with the night's flow
    hot = during("2025-03-15 13:00", "2025-03-15 17:00")
    worn = during("2025-03-19", "2025-03-22 08:00")  # a bearing gets worse until it is replaced
    readings = {
        "flow (m3/h)": 120 * np.where(blocked, load - 0.45, load) + noise(2),
        "pressure (bar)": 1 + 3.5 * load + noise(0.08),
        "temperature (°C)": 38 + 18 * load + 19 * hot + noise(1),
        "vibration (mm/s)": 1.2 + 1.4 * load + worn * (1.2 + 1.5 * worn.cumsum() / worn.sum()) + noise(0.1),
    }
    return pd.DataFrame({"time": time, **readings}).round(dict.fromkeys(readings, 2))


if __name__ == "__main__":
    pump().to_csv(Path(__file__).parents[1] / "sample_data" / "pump.csv", index=False)
