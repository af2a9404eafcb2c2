"""Prints the draws of m[2,1] as each reader finds them, in each folder of the argument."""
import sys
from pathlib import Path

import arviz
import cmdstanpy
import numpy
import pandas
import pyarrow


def main(folder: Path) -> None:
    files = sorted(map(str, folder.glob("chain-*.csv")))
    posterior = arviz.from_cmdstan(files).posterior
    read = {"arviz": (posterior["m"].values[:, :, 1, 0].ravel(), posterior["odd"].values[0, 0])}
    frames = {
        "pandas": pandas.read_csv(folder / "draws.csv"),
        "pyarrow": pyarrow.ipc.open_stream((folder / "draws.arrow").read_bytes()).read_pandas(),
    }
    if "num_warmup = 0\n" not in Path(files[0]).read_text():
        frames["cmdstanpy"] = cmdstanpy.from_csv(files).draws_pd()
    for reader, frame in frames.items():
        read[reader] = (frame["m[2,1]"], frame[["odd[1]", "odd[2]", "odd[3]"]].values[0])
    for reader, (draws, odd) in read.items():
        numpy.testing.assert_array_equal(odd, [numpy.nan, numpy.inf, -numpy.inf], reader)
        print(folder.name, reader, *draws)


for path in Path(sys.argv[1]).iterdir():
    main(path)
