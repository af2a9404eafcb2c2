"""What table.py is told about a function: how to call it, its formula, and its arguments' kinds."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

Formula = Callable[..., Any]  # of mpmath's numbers, giving one or a list
Points = Sequence[Sequence[float]]


@dataclass
class Kind:
    ordinary: Sequence[float]
    edges: Sequence[float]
    mark: str = ""
    low: float = -inf
    high: float = inf


def signed(*sizes: float) -> list[float]:
    return [0, *sizes, *(-x for x in sizes)]


SCALES = [1e-300, 1e-160, 1e-18, 1e-5, 1, 40, 746, 3000, 1e6, 1e9, 1e12, 1e18, 1e160, 1e300]
SHARES = [1e-300, 1e-18, 1e-9, 0.5, 1 - 1e-9, 1 - 2**-53]
PLAIN, POSITIVE = [-1.7, -0.6, 0.2, 0.9, 2.3], [0.4, 0.7, 1.3, 2.6, 4.1]

KINDS = {
    "R": Kind(PLAIN, signed(1e-300, 1e-9, 1, 9, 40, 710, 1e5, 1e9, 1e18, 1e160, 1e300)),
    "P": Kind(POSITIVE, SCALES, "+", 0),
    "N": Kind(POSITIVE, [0, *SCALES], "+", 0),
    "O": Kind([0.15, 0.4, 0.8], SHARES, "+", 0, 1),
    "U": Kind([0.15, 0.4, 0.8], [0, 1, *SHARES], "+", 0, 1),
    "C": Kind([-0.6, 0.2, 0.9], signed(1, *SHARES), "", -1, 1),
    # Narrower, for formulas that integrate or sum a series, or multiply several arguments together.
    "r": Kind(PLAIN, signed(1e-9, 9, 40, 1e3)),
    "p": Kind(POSITIVE, [1e-9, 1e-3, 40, 3000, 1e9], "+", 0),
    "o": Kind([0.15, 0.4, 0.8], [1e-6, 0.5, 1 - 1e-9, 1 - 2**-53], "+", 0, 1),
    "m": Kind(PLAIN, signed(1e-70, 1e-9, 800, 1e9, 1e70)),
    "s": Kind(POSITIVE, [1e-70, 1e-9, 1, 1e9, 1e18, 1e70], "+", 0),
    "K": Kind([2, 3, 7], [0, 1, 300, 1e5, 2e9], "#"),
    "k": Kind([2, 3, 4], [0, 1, 30], "#"),
    "T": Kind([9, 12], [1, 300, 1e5, 2e9], "#"),
    "B": Kind([0, 1], [], "#"),
}


@dataclass
class Form:
    text: str
    kinds: str
    formula: Formula
    points: Points
    rows: int  # at most, with one argument at an edge
    elements: int  # of the result

    def names(self) -> list[str]:
        return list(inspect.signature(self.formula).parameters)

    def reals(self) -> list[int]:
        return [i for i, k in enumerate(self.kinds) if KINDS[k].mark != "#"]


FORMS: list[Form] = []


def form(text: str, kinds: str, formula: Formula, points: Points = (), rows: int = 36, elements: int = 1) -> None:
    """Declares one expression of the language. A bare name is called with the formula's arguments."""
    declared = Form(text, kinds, formula, points, rows, elements)
    if text.isidentifier():
        declared.text = f"{text}({', '.join(declared.names())})"
    FORMS.append(declared)


class Undefined(Exception):
    """The point is outside the domain, or beyond the formula's reach."""


def need(condition: bool) -> int:
    """Returns 0, to be added to a result that exists only under the condition."""
    if not condition:
        raise Undefined
    return 0
