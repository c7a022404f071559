"""The mean temperature over land in each calendar month, with each cell weighted by its area."""

from typing import Any

import numpy as np
import warpfold


def monthly_mean(field: Any, month: Any, area: Any, land: Any) -> Any:
    """For arrays of any one framework. `field` has the axes day, latitude and longitude.

    `month` is 0 to 11 for each day. A day with no readings is left out, and a month with none is NaN.
    """
    daily = warpfold.mean(field, axis=(1, 2), weights=area, where=land, skip_nan=True, dtype="float64")
    return warpfold.mean(daily, by=month, group_count=12, skip_nan=True)


def main() -> None:
    random = np.random.default_rng(1)
    days = np.arange("2020-01-01", "2023-01-01", dtype="datetime64[D]")
    month = days.astype("datetime64[M]").astype(int) % 12
    latitude = np.radians(np.arange(-87.5, 90, 5))[:, None]
    land = random.random((36, 72)) < 0.3 + 0.2 * np.sin(latitude)  # Most of it is in the north.
    season = -np.cos(2 * np.pi * (np.arange(len(days)) - 15) / 365.25)[:, None, None]
    field = (
        35 * np.cos(latitude) - 12 + 15 * season * np.sin(latitude) + random.normal(0, 3, (len(days), 36, 72))
    )
    field[random.random(field.shape) < 0.01] = np.nan

    means = monthly_mean(field.astype(np.float32), month, np.cos(latitude), land)
    print("°C:", *(f"{mean:.1f}" for mean in means))
    print(f"The warmest is month {warpfold.argmax(means) + 1}")


if __name__ == "__main__":
    main()
