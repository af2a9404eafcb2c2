"""Writes ../posteriors/NAME.json for each posterior whose name matches the argument, or for all."""

import json
import re
import sys
import zlib
from pathlib import Path

import numpy as np

import curves
import funnels
import integers
import modes
import steps
import walls
from quadrature import Maker

FOLDER = Path(__file__).parent.parent / "posteriors"


def plain(value: object) -> object:
    """Return a value as JSON's lists and numbers, whole numbers as integers."""
    array = np.asarray(value)
    return (array.astype(int) if (array == array.round()).all() else array).tolist()


def by_variable(values: dict[str, float]) -> dict[str, object]:
    """Gather elements such as "a[2]" into lists. They come in order."""
    gathered: dict[str, list[float]] = {}
    for name, value in values.items():
        gathered.setdefault(name.partition("[")[0], []).append(value)
    return {name: plain(found[0] if name in values else found) for name, found in gathered.items()}


def write(name: str, make: Maker) -> None:
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    posterior = make(rng)
    sample = posterior.sample(rng)
    events = [posterior.event(wish, sample) for wish in posterior.events]
    truths = {str(event): round(float(p), 6) for event, p in zip(events, posterior.solve(events), strict=True)}
    print(name, truths, flush=True)
    points = [posterior.point(node, rng) for node in sample[:4]]
    members = {
        "about": make.__doc__,
        "model": posterior.model,
        "events": truths,
        "data": {key: plain(value) for key, value in posterior.data.items()},
        "points": [by_variable(values) for values, _ in points],
        "log_density": [log_density for _, log_density in points],
    }
    lines = [f' "{key}": {json.dumps(value)}' for key, value in members.items() if value]
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    for module in (modes, funnels, curves, walls, steps, integers):
        for function, make in list(vars(module).items()):
            name = function.replace("_", "-")
            if re.match("(modes|funnel|curve|tails|wall|step|integer)-", name) and re.search(pattern, name):
                write(name, make)


if __name__ == "__main__":
    main()
