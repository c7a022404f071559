"""Means of a chunked xarray field, which are the same however it is chunked."""

import numpy as np
import warpfold
import xarray as xr


def temperatures() -> xr.DataArray:
    values = 280 + 10 * np.random.default_rng(0).standard_normal((365, 18, 36), np.float32)
    return xr.DataArray(values, dims=("time", "lat", "lon"), coords={"lat": np.linspace(-85, 85, 18)})


def means(field: xr.DataArray) -> tuple[xr.DataArray, np.ndarray]:
    time_mean = warpfold.distributed.mean(field, axis="time")
    area = np.cos(np.deg2rad(field.lat))
    global_mean = warpfold.distributed.mean(field, axis=("lat", "lon"), weights=area)
    return field.isel(time=0, drop=True).copy(data=time_mean).compute(), global_mean.compute()


def main() -> None:
    field = temperatures()
    chunkings = {"time": 30}, {"time": 73, "lat": 5}, {"lon": 7}
    ours = {tuple(np.asarray(each).tobytes() for each in means(field.chunk(chunks))) for chunks in chunkings}
    theirs = {field.chunk(chunks).mean("time").values.tobytes() for chunks in chunkings}
    print(f"{len(chunkings)} chunkings give {len(ours)} answer from warpfold, and {len(theirs)} from xarray")


if __name__ == "__main__":
    main()
