"""A bound on a network's size, one layer and one head at a time."""

from ..kernel import rules
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import normal, same
from ..kernel.logic.operators import Sign
from ..kernel.logic.substitution import unfold
from ..kernel.logic.terms import ONE, ZERO, Term, add, equal, make, number, variable
from ..kernel.rules import Proof
from ..prover.inference import Rule, added, by_arithmetic, parts, restate
from .context import Context
from .matching import are_alike

_a, _b, _c, _bound = (variable(name, role="rule") for name in ("a", "b", "c", "bound"))
_larger = Rule(
    (_a, _b, _c, _bound),
    (_a + _c <= _bound, _b + _c <= _bound),
    lambda *given: by_arithmetic(make("max", _a, _b) + _c <= _bound, given),
)
_equal = Rule(
    (_a, _b, _c, _bound), (equal(_a, _b), _b + _c <= _bound), lambda *given: by_arithmetic(_a + _c <= _bound, given)
)
_if_any = Rule(
    (_a, _b, _bound),
    (_a >= 0, _b >= 0, _b <= _bound),
    lambda *given: by_arithmetic(make("min", _a, ONE) * _b <= _bound, given),
)
_chain = Rule((_a, _b, _bound), (_a <= _b, _b <= _bound), lambda *given: by_arithmetic(_a <= _bound, given))
_root = Rule(
    (_a, _b, _bound),
    (_bound >= 0, _a <= _bound**2),
    lambda *given: by_arithmetic(make("sqrt", make("min", _a, _b)) <= _bound, given),
)
_frobenius = Rule(
    (_a, _b),
    (_a >= 0, _b <= _a**2),
    lambda *given: by_arithmetic(make("sqrt", (_a + make("sqrt", _b)) / 2) <= make("sqrt", _a), given),
)


def at_most(first: Proof, second: Proof) -> Proof:
    """From a <= b and b <= c, a <= c. No solver sees their terms."""
    return _chain((*first.statement.args, second.statement.args[1]), first, second)


def by_largest_part(context: Context, goal: Term) -> Proof | None:
    """For `size <= bound`, or for the same under the condition that the size is at most a derived value."""
    if goal.op == "implies" and (known := goal.args[0]).op == goal.args[1].op == "le":
        proof = by_largest_part(context, known.args[1] <= goal.args[1].args[1])
        return proof and rules.discharge(known, _chain((*known.args, goal.args[1].args[1]), rules.assume(known), proof))
    if goal.op != "le":
        return context.prove(goal)
    if shown_already := [fact for fact in context.facts if are_alike(fact.statement, goal)]:
        return restate(goal, shown_already[0])
    size, bound = goal.args
    first, *rest = size.args if size.op == "add" else (size,)
    if first.op == "max":
        a, b = first.args[0], first.args[1] if len(first.args) == 2 else make("max", *first.args[1:])
        one = by_largest_part(context, add(a, *rest) <= bound)
        other = one and by_largest_part(context, add(b, *rest) <= bound)
        return restate(goal, _larger((a, b, add(*rest), bound), one, other)) if one and other else None
    if first.op == "maximum" and first.args[0].sign == Sign.POSITIVE:
        i, body = context.opened(first)
        inner = by_largest_part(context.assuming(i <= first.args[0]), add(body, *rest) <= bound)
        if inner is not None:
            each = rules.generalise(i, rules.discharge(i <= first.args[0], inner))
            attained = parts(rules.fact("maximum", first))[0]
            inside, largest = parts(rules.detach(attained, by_arithmetic(attained.statement.args[0])))
            best = rules.detach(rules.specialise(each, inside.statement.args[0]), inside)
            return restate(goal, _equal((first, largest.statement.args[1], add(*rest), bound), largest, best))
    if size.op == "mul" and len(size.args) == 2 and size.args[0].op == "min" and size.args[0].args[1:] == (ONE,):
        turns, value = size.args[0].args[0], size.args[1]  # a loop that may have no turn
        shown = [context.prove(turns >= 0), context.prove(value >= 0), by_largest_part(context, value <= bound)]
        if all(shown):
            return restate(goal, _if_any((turns, value, bound), *filter(None, shown)))
    quick = context.at_a_glance(goal)
    return (
        quick
        or _by_simpler_root(context, goal)
        or _by_roots(context, goal)
        or _by_own_terms(context, goal)
        or context.prove(goal)
    )


def _simpler_bound(context: Context, root: Term) -> Proof | None:
    """The author's bound on a root; or for a matrix with two rows, its Frobenius norm."""
    for fact in context.facts:
        if fact.statement.op == "le" and same(fact.statement.args[0], root):
            return restate(root <= fact.statement.args[1], fact)
    half = root.args[0]
    if half.op == "div" and half.args[1] is number(2) and half.args[0].op == "add":
        *terms, inner = half.args[0].args
        if inner.op == "sqrt":
            trace, discriminant = add(*terms), inner.args[0]
            signed, small = context.prove(trace >= 0), context.prove(discriminant <= trace**2)
            return signed and small and _frobenius((trace, discriminant), signed, small)
    return None


def _by_simpler_root(context: Context, goal: Term) -> Proof | None:
    """The solver is slow with sums of roots, so one is replaced at a time."""
    size, bound = goal.args
    summands = size.args if size.op == "add" else (size,)
    for place, root in enumerate(summands):
        if root.op == "sqrt" and (simpler := _simpler_bound(context, root)) is not None:
            others = add(*summands[:place], *summands[place + 1 :])
            rest = by_largest_part(context, simpler.statement.args[1] + others <= bound)
            return rest and restate(goal, at_most(added([simpler, rules.arithmetic(others <= others)]), rest))
    return None


def _bounds_part_of(size: Term, fact: Term) -> bool:
    while fact.op in ("forall", "implies"):
        fact = fact.args[-1]
    small = {symbol for symbol in fact.args[0].free if symbol.ranges or symbol.shape} if fact.op == "le" else set()
    return not small.isdisjoint(size.free)


def _by_own_terms(context: Context, goal: Term) -> Proof | None:
    """A layer needs only those terms of the bound that are in its own symbols. The others would slow the solver."""
    size, bound = goal.args
    terms = [P.monomial_term(*each) for each in P.ordered(normal(bound))]
    linked = size.free.union(*(fact.statement.free for fact in context.facts if _bounds_part_of(size, fact.statement)))
    own = [term for term in terms if term.free <= linked or not term.sign]
    proof = context.prove(size <= add(*own)) if 0 < len(own) < len(terms) else None
    others = rules.arithmetic(ZERO <= add(*(term for term in terms if term not in own)))
    return proof and restate(goal, added([proof, others]))


def _by_roots(context: Context, goal: Term) -> Proof | None:
    """The norm of a matrix of indexed blocks is at most the root of a trace. Each such root takes the term of the
    bound that has the most symbols in common with it, and the two are compared in their squares."""
    parts, spare = ([*side.args] if side.op == "add" else [side] for side in map(unfold, goal.args))
    shown = []
    for root in [part for part in parts if part.op == "sqrt" and part.args[0].op == "min" and part.height]:
        trace, other = root.args[0].args
        share = max(spare, key=lambda term: len(term.free & root.free) / len(term.free | root.free), default=ZERO)
        if not share.sign or (proof := context.prove(trace <= share**2)) is None:
            return None
        shown.append(_root((trace, other, share), rules.arithmetic(share >= 0), proof))
        parts.remove(root)
        spare.remove(share)
    rest = by_largest_part(context, add(*parts) <= add(*spare)) if shown else None
    return rest and restate(goal, added([*shown, rest]))
