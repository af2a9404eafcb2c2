"""Writes table.txt: the language's functions at the edges of their domains, computed by mpmath.

    python table.py [PATTERN]

With a pattern, only the forms that match it are computed again. The forms are in scalars.py,
densities.py and containers.py. Each is a textbook formula, evaluated with enough digits that its
cancellation does no harm, and differentiated by difference quotients.
"""

import math
import random
import re
import sys
from pathlib import Path

import containers  # noqa: F401
import densities  # noqa: F401
import scalars  # noqa: F401
from forms import FORMS, KINDS, Form, Undefined
from mpmath import mp, mpf

HEADER = """\
# Written by table.py, with mpmath; the formulas and the script are this project's own.
# "@ expression ; names" starts a form. A name with + is a scale, and one with # an integer.
# A row is "arguments : element of the result : its value and derivatives", where ? is a derivative
# that does not exist, and x~s says that the last bits of the arguments move x by s.
"""


def evaluate(form: Form, args: list[mpf], element: int) -> mpf | None:
    """One element of the result, or None where it is not a finite real number."""
    try:
        result = form.formula(*args)
    except (Undefined, ZeroDivisionError, ValueError, OverflowError, mp.NoConvergence):
        return None
    value = mp.mpmathify(result[element % len(result)] if isinstance(result, list) else result)
    return value if isinstance(value, mpf) and mp.isfinite(value) else None


def moved(args: list[mpf], i: int, step: mpf) -> list[mpf]:
    return [x + step if j == i else x for j, x in enumerate(args)]


def derivative(form: Form, args: list[mpf], element: int, value: mpf, i: int, step: mpf) -> mpf | None:
    """At a bound it is one-sided, and may be infinite. At a kink it is None."""

    def quotient(h: mpf) -> mpf | None:
        kind = KINDS[form.kinds[i]]
        beside = evaluate(form, moved(args, i, h), element) if kind.low <= args[i] + h <= kind.high else None
        return None if beside is None else (beside - value) / h

    h = step * abs(args[i]) if args[i] else step
    if 2 * args[i] != int(2 * args[i]) and args.count(args[i]) == 1:
        return quotient(h)  # kinks and bounds lie at round numbers and ties
    sides = [(side, q) for side in (h, -h) if (q := quotient(side)) is not None]
    if not sides:
        return None
    slope = sides[0][1]
    nearer = [quotient(side / 1e8) or mpf(0) for side, _ in sides]
    if all(abs(near) <= abs(q) / 2 for near, (_, q) in zip(nearer, sides)):
        return mpf(0)
    if len(sides) == 2 and abs(slope - sides[1][1]) > 1e-9 * abs(slope):
        return None
    return slope * mp.inf if abs(nearer[0]) > abs(slope) * 1.001 else slope


def entries(form: Form, args: list[mpf], element: int, step: mpf) -> list[mpf | None] | None:
    value = evaluate(form, args, element)
    if value is None or abs(value) > 1e308:
        return None
    return [value] + [derivative(form, args, element, value, i, step) for i in form.reals()]


def row(form: Form, point: list[float], element: int) -> str | None:
    decades = max([0] + [int(abs(math.log10(abs(x)))) for x in point if x])
    mp.dps = 50 + 3 * decades
    args, step = [mpf(x) for x in point], mpf(10) ** -(18 + decades)
    exact = entries(form, args, element, step)
    if exact is None:
        return None
    slack = [mpf(0)] * len(exact)
    for i in form.reals():
        if abs(point[i]) not in (0, 1):
            other = entries(form, moved(args, i, -args[i] * 2**-50), element, step) or []
            for j, (x, y) in enumerate(zip(exact, other)):
                if x is not None and y is not None and mp.isfinite(x - y):
                    slack[j] += abs(x - y)
    cells = [
        "?" if x is None else f"{float(x):.10g}" + (f"~{float(s):.1g}" if s > 1e-10 * abs(x) and s > 1e-300 else "")
        for x, s in zip(exact, slack)
    ]
    return f"{' '.join(repr(x).removesuffix('.0') for x in point)} : {element} : {' '.join(cells)}".replace("e+", "e")


def edge_choices(form: Form, rng: random.Random) -> list[list[tuple[int, float]]]:
    """Which arguments to put at which edges: none, then one at a time, then two."""
    edges = [(i, x) for i, k in enumerate(form.kinds) for x in KINDS[k].edges]
    rng.shuffle(edges)
    pairs = [rng.sample(edges, 2) for _ in range(form.rows // 3 if len(form.kinds) > 1 else 0)]
    return [[], *([edge] for edge in edges[: form.rows]), *pairs]


def section(form: Form) -> str:
    rng = random.Random(form.text)
    rows = [row(form, [float(x) for x in point], rng.randrange(form.elements)) for point in form.points]
    for choice in edge_choices(form, rng):
        for _ in range(6):  # the other arguments may put it outside the domain
            point = [float(dict(choice).get(i, rng.choice(KINDS[k].ordinary))) for i, k in enumerate(form.kinds)]
            rows.append(row(form, point, rng.randrange(form.elements)))
            if rows[-1]:
                break
    names = " ".join(name + KINDS[k].mark for name, k in zip(form.names(), form.kinds, strict=True))
    return "\n".join([f"@ {form.text} ; {names}", *dict.fromkeys(filter(None, rows))]) + "\n"


def main() -> None:
    path = Path(__file__).with_name("table.txt")
    pattern = sys.argv[1] if len(sys.argv) > 1 else ""
    old = re.split(r"(?m)^(?=@ )", path.read_text())[1:] if pattern else []
    kept = {text[2 : text.index(" ; ")]: text for text in old}
    for form in FORMS:
        if re.search(pattern, form.text):
            kept[form.text] = section(form)
    path.write_text(HEADER + "".join(kept.get(form.text, "") for form in FORMS))


if __name__ == "__main__":
    main()
