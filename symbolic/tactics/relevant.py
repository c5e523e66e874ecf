"""The lemmas on lengths, inner products and equal arrays that are worth stating for a goal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product

from ..kernel import rules
from ..kernel.errors import InputError, RuleError
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.substitution import entry, expand, fresh_indices, unfold
from ..kernel.logic.terms import Term, add, equal, make, subterms, variable
from ..kernel.rules import NotShown, Proof
from ..prover.algebra import sides
from ..prover.inference import by_arithmetic, flipped, parts, restate, rewritten
from ..run import remembered
from . import inequalities
from .quantifiers import closed_subterms, is_array_equation
from .scalars import is_scalar_formula


def bounds_through(goal: Term, lengths: Sequence[Term]) -> Iterator[Proof]:
    """Bounds on the goal's inner products and lengths by way of a length that the facts mention."""
    nodes, atoms = closed_subterms(goal), set(subterms(canonical(goal)))
    sides = {canonical(side): side for node in nodes if node.op == "matmul" and not node.shape for side in node.args}
    measured = [n.args[0] for n in nodes if n.op == "norm" and len(n.args[0].shape) == 1]
    for u, v in combinations(measured, 2):
        if u.shape == v.shape and set(P.atoms(normal(u @ v))) & atoms - {*subterms(*map(canonical, (u, v)))}:
            yield inequalities.cauchy_schwarz(u, v)
    for u in (length.args[0] for length in lengths if length.args[0].op == "add"):
        if any(canonical(make("norm", part)) in atoms for part in u.args):
            yield from _triangles(u)
        for v in sides.values():
            if v.shape == u.shape and all(
                atom in atoms for monomial in normal(u @ v) for atom, _ in monomial if atom.bound
            ):
                yield inequalities.cauchy_schwarz(u, v)


def bounds_on(nodes: Sequence[Term], known: list[Proof]) -> Iterator[Proof]:
    """Cauchy-Schwarz, the triangle inequality and their kin, for these terms."""
    for node in nodes:
        with suppress(RuleError, InputError):
            if node.op == "matmul" and not node.shape:
                yield inequalities.cauchy_schwarz(*node.args)
                yield from (bound for side in node.args for bound in _length_bounds(side, known))
            elif node.op == "norm" or (node.op == "abs" and not node.shape):
                yield from _length_bounds(node.args[0], known)
            elif node.op == "at" and len(node.args) == 2:
                yield inequalities.coordinate_bound(*node.args)


def _length_bounds(u: Term, known: list[Proof]) -> Iterator[Proof]:
    if len(u.shape) > 1:
        return
    if u.op == "add":
        yield from _triangles(u) if u.shape else ()
        yield from (bound for part in (u.args[0], add(*u.args[1:])) for bound in _length_bounds(part, known))
    elif u.op in ("neg", "mul", "div"):
        yield from (bound for part in u.args if part.shape == u.shape for bound in _length_bounds(part, known))
    elif u.op == "sum":
        yield inequalities.norm_of_sum(u, known)
    elif u.op == "matmul" and u.shape:
        matrix, vector = u.args if len(u.args[0].shape) == 2 else (u.args[1].T, u.args[0])
        yield from (rules.fact("operator_norm", matrix, vector), *_length_bounds(vector, known))


def rewritings(goal: Term, facts: Sequence[Proof]) -> Iterator[Proof]:
    """What an equation between vectors says about the inner products and norms that hold its sides."""
    equations = [rules.arithmetic(expand(f.statement), [f]) for f in facts if is_array_equation(f.statement)]
    nodes = closed_subterms(goal, *(fact.statement for fact in facts)) if equations else []
    for equation in equations:
        for node in nodes:
            scalar_of_arrays = not node.shape and not node.is_formula and any(arg.shape for arg in node.args)
            squared = node.op == "pow" and node.args[0].op == "norm"
            if (scalar_of_arrays or squared or node.op == "sum") and equation.statement.args[0] in subterms(node):
                with suppress(RuleError):
                    yield rewritten(node, equation)


def lengths_in(goal: Term, facts: Sequence[Proof]) -> list[Term]:
    nodes = closed_subterms(goal, *(fact.statement for fact in facts))
    found = (node for node in nodes if node.op == "norm" and len(node.args[0].shape) == 1 and normal(node))
    return list({canonical(node): node for node in found}.values())


def in_squares(goal: Term) -> Term | None:
    """A bound on a vector's length, with both sides squared."""
    small, large = sides(goal) if goal.op in ("le", "ge") else (goal, goal)
    is_length = unfold(small).op == "norm" and len(unfold(small).args[0].shape) == 1
    return small**2 <= large**2 if is_length and large.sign else None


def from_squares(goal: Term, squared: Proof) -> Proof:
    links = [rules.fact("norm_squared", length.args[0]) for length in lengths_in(goal, [])]
    return by_arithmetic(goal, [squared, *links])


def unconditional(facts: Sequence[Proof]) -> Iterator[Proof]:
    """The facts, without those conditions that follow from the others by linear arithmetic."""
    plain = [fact for fact in facts if fact.statement.op != "implies" and is_scalar_formula(fact.statement)]
    for fact in facts:
        while fact.statement.op == "implies":
            condition = fact.statement.args[0]
            near = tuple(other for other in plain if other.statement.free & condition.free)
            if (shown := _linearly(condition, near)) is None:
                break
            fact = rules.detach(fact, shown)
        else:
            yield from parts(fact)


@remembered
def _linearly(condition: Term, facts: tuple[Proof, ...]) -> Proof | None:
    with suppress(NotShown):
        return rules.arithmetic(condition, facts, "linear")
    return None


def symmetrised(fact: Proof) -> Iterator[Proof]:
    """From M = M', the equation M = (M + M')/2, after which normal forms see every use of the symmetry."""
    for equation in (fact, flipped(fact)):
        matrix, other = equation.statement.args
        if len(matrix.shape) == 2 and matrix.op == "var" and other is matrix.T:
            hole = variable("hole", shape=matrix.shape, role="gate")
            yield restate(equal(matrix, (matrix + other) / 2), rules.rewrite(equation, hole, (matrix + hole) / 2))


def triangles_among(own: Sequence[Term], lengths: Sequence[Term]) -> Iterator[Proof]:
    """The triangle inequality wherever one of the goal's vectors is the sum or difference of two known ones."""
    (k,) = fresh_indices(1, *lengths)
    signed = (sign * length.args[0] for length in lengths for sign in (1, -1))
    known = {frozenset(normal(entry(u, k)).items()): u for u in signed} if own else {}
    for whole, u in product((length.args[0] for length in own), known.values()):
        if u.shape == whole.shape and (v := known.get(frozenset(normal(entry(whole - u, k)).items()))) is not None:
            yield from (inequalities.triangle(a, b) for a, b in ((u, v), (whole, -v)))


def _triangles(total: Term) -> Iterator[Proof]:
    first, rest = total.args[0], add(*total.args[1:])
    return (inequalities.triangle(u, v) for u, v in ((first, rest), (total, -rest), (total, -first)))
