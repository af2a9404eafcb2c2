"""Prints the draws of m[2,1] as ArviZ 1 finds them, in each folder of the argument."""
import json
import sys
from pathlib import Path

import arviz
import numpy

for folder in Path(sys.argv[1]).iterdir():
    reply = json.loads((folder / "draws.json").read_text())
    tree = arviz.from_dict({"posterior": {name: numpy.array(chains, float) for name, chains in reply["draws"].items()}})
    assert (tree.posterior["odd[3]"] == -numpy.inf).all()
    print(folder.name, "arviz1", *tree.posterior["m[2,1]"].values.ravel())
