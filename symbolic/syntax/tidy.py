"""Terms that the toolkit derived, as one would write them: no dead parts, one fraction, like terms together.

The order of the remaining factors and terms is kept. No verdict rests on this.
"""

from collections.abc import Sequence
from fractions import Fraction

from ..kernel.evaluate import Evaluator
from ..kernel.logic.normal import canonical
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import entry, with_args
from ..kernel.logic.terms import Shape, Term, add, fill, is_zero, make, mul, number, subterms
from ..run import remembered
from .replacement import replaced


def with_abbreviations(node: Term, written: Sequence[Term]) -> Term:
    """Puts back the author's names where a normal form spelled them out."""
    names = {canonical(n): n for n in subterms(*written) if n.op == "named" and not n.args and not n.shape}
    return replaced(node, {form: name for form, name in names.items() if form.args})


def readable(node: Term) -> Term:
    """Tidy, with coordinates of explicit arrays read off and arrays of coordinates written as vectors."""
    return tidy(_without_coordinates(node))


def _without_coordinates(node: Term) -> Term:
    if not node.args or node.op in ("named", "iterate"):
        return node
    node = with_args(node, *map(_without_coordinates, node.args))
    if node.op == "at" and node.args[0].op in ("array", "fill"):
        return _without_coordinates(entry(*node.args))
    if node.op == "max" and len(numbers := [arg for arg in node.args if not arg.free and not arg.shape]) > 1:
        beaten = [a for a in numbers if any(Evaluator({}).truth(a < b) for b in numbers)]
        kept = list(dict.fromkeys(arg for arg in node.args if arg not in beaten))
        return with_args(node, *kept) if len(kept) > 1 else kept[0]
    if node.op != "array" or len(node.bound) > 1:
        return node
    whole = _as_vector(node.args[0], node.bound[0], node.shape)
    return node if whole is None or not whole.shape else whole


def _as_vector(body: Term, index: Term, shape: Shape) -> Term | None:
    """The vector whose coordinate at `index` this is; or the scalar itself, where it has no such index."""
    if index.data not in body.free:
        return body
    if body.op == "at" and body.args[-1] is index and body.args[0].shape[-1:] == shape:
        whole, *others = body.args[:-1]
        return (
            None if any(index.data in part.free for part in (whole, *others)) else whole[others[0]] if others else whole
        )
    if body.op not in ("add", "neg", "mul", "div", "relu", "sum") or (
        body.op == "sum" and index.data in body.args[0].free
    ):
        return None
    parts = [_as_vector(arg, index, shape) for arg in body.args]
    vectors = [part for part in parts if part is not None]
    return None if len(vectors) < len(parts) else add(*vectors) if body.op == "add" else with_args(body, *vectors)


@remembered
def printed_size(node: Term) -> int:
    """A part that recurs is printed each time, so this can be exponential in the number of distinct parts."""
    return 1 + sum(map(printed_size, node.args[: 1 if node.op == "iterate" else None]))


@remembered
def tidy(node: Term) -> Term:
    if not node.args or node.op in ("named", "iterate", "fill"):
        return node
    args = list(map(tidy, node.args))
    vanishing = {"mul": args, "matmul": args, "div": args[:1], "neg": args, "relu": args, "abs": args, "sum": args[1:]}
    if any(map(is_zero, vanishing.get(node.op, ()))):
        return fill(0, node.shape)
    whole = with_args(node, *args)
    if node.op == "norm" and args[0].op in ("neg", "transpose"):
        return tidy(make("norm", args[0].args[0]))
    if node.op == "pow" and args[1] is number(2) and args[0].op == "sqrt" and args[0].args[0].sign:
        return args[0].args[0]
    if node.op == "pow" and args[1] is number(2) and (base := _factors(args[0]))[0] < 0:
        return _product(-base[0], *base[1:]) ** 2
    if node.op == "relu" and not node.shape and args[0].sign:
        return args[0]
    if node.op == "sum" and args[0].sign and node.bound[0].data not in args[1].free:
        return tidy(args[0] * args[1])
    if node.op == "add":
        return _collected(add(*args))
    if node.op == "sqrt" or (node.op == "pow" and args[1] is number(Fraction(1, 2))):
        return _root(args[0])
    return _product(*_factors(whole)) if node.op in ("mul", "div", "neg", "pow", "matmul", "abs", "sum") else whole


def _root(radicand: Term) -> Term:
    """Squares of factors that are never negative come out."""
    coefficient, above, below = _factors(radicand)
    squares = [p for p in above if p.op == "pow" and p.args[1] is number(2) and p.args[0].sign]
    if not squares or radicand.shape:
        return make("sqrt", radicand)
    rest = _product(coefficient, [part for part in above if part not in squares], below)
    return mul(rest if rest is number(1) else make("sqrt", rest), *(square.args[0] for square in squares))


def _factors(node: Term) -> tuple[Fraction, list[Term], list[Term]]:
    """The number, the factors above the line, and those below."""
    args = node.args
    if node.op == "num":
        return node.data, [], []
    if node.op in ("mul", "div", "neg") and not (node.op == "div" and is_zero(args[1])):
        coefficient, above, below = Fraction(-1 if node.op == "neg" else 1), list[Term](), list[Term]()
        for place, (c, top, bottom) in enumerate(map(_factors, args)):
            if node.op == "div" and place:
                c, top, bottom = 1 / c, bottom, top
            coefficient, above, below = coefficient * c, above + top, below + bottom
        return coefficient, above, below
    if node.op == "pow" and args[1].op == "num" and args[1].data < 0:
        return Fraction(1), [], [args[0] if args[1].data == -1 else args[0] ** -args[1]]
    if node.op == "matmul":
        (a, left, under_left), (b, right, under_right) = map(_factors, args)
        if not any(part.shape for part in (*under_left, *under_right)):
            inner = (mul(*(part for part in side if part.shape)) for side in (left, right))
            return (
                a * b,
                [*(p for p in (*left, *right) if not p.shape), make("matmul", *inner)],
                under_left + under_right,
            )
    if node.op in ("abs", "sum"):
        coefficient, above, below = _factors(args[-1])

        def leaves(part: Term) -> bool:
            return not part.shape and (bool(part.sign) if node.op == "abs" else node.bound[0].data not in part.free)

        inside = _product(Fraction(1), [p for p in above if not leaves(p)], [p for p in below if not leaves(p)])
        kept = [] if node.op == "abs" and inside.op == "num" else [with_args(node, *args[:-1], inside)]
        return (
            abs(coefficient) if node.op == "abs" else coefficient,
            [*filter(leaves, above), *kept],
            [*filter(leaves, below)],
        )
    return Fraction(1), [node], []


def _product(coefficient: Fraction, above: list[Term], below: list[Term]) -> Term:
    for part in list(above):
        if part in below and part.sign == Sign.POSITIVE:
            above.remove(part)
            below.remove(part)
    last = [part for part in above if part.shape or part.op == "sum"]  # these stand beside the fraction
    fraction = mul(coefficient.numerator, *(part for part in above if part not in last)) / mul(
        coefficient.denominator, *below
    )
    return mul(fraction, *last)


def _collected(total: Term) -> Term:
    groups: dict[Term, tuple[Fraction, list[Term], list[Term]]] = {}
    for part in total.args if total.op == "add" else (total,):
        coefficient, above, below = _factors(part)
        key = _product(Fraction(1), list(above), list(below))
        groups[key] = (coefficient + (groups[key][0] if key in groups else 0), above, below)
    return add(fill(0, total.shape), *(_product(*group) for group in groups.values() if group[0]))
