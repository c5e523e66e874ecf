"""A comparison of positive terms, taken in logarithms, where products and powers become linear."""

from collections.abc import Callable, Iterator

from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.terms import ONE, Domain, Symbol, Term, make, use
from ..kernel.rules import Proof
from . import powers
from .algebra import ORDERS, atoms_in, is_strict, sides
from .inference import by_arithmetic, restate
from .knowledge import Setting
from .powers import Power
from .refine import logarithm


def _splits(relation: Term) -> Iterator[tuple[Term, Term]]:
    """The sides as written, then with each term moved to where its coefficient is positive."""
    yield sides(relation)
    small, large = sides(relation)
    gap = normal(large - small)
    yield P.to_term({m: -c for m, c in gap.items() if c < 0}), P.to_term({m: c for m, c in gap.items() if c > 0})


def _as_powers(setting: Setting, relation: Term) -> tuple[str, Power, Power] | None:
    if relation.op not in (*ORDERS, "eq"):
        return None
    op = "eq" if relation.op == "eq" else "lt" if is_strict(relation) else "le"
    for small, large in _splits(relation):
        if (p := logarithm(setting, small)) is not None and (q := logarithm(setting, large)) is not None:
            return op, p, q
    return None


def logarithmic_setting(setting: Setting, goal: Term) -> Setting:
    """With those facts in logarithms that speak only of what the goal takes logarithms or powers of."""
    inside = frozenset[Symbol]().union(*(node.args[0].free for node in atoms_in(goal) if node.op in ("log", "pow")))
    if ("logarithmic", inside) not in setting.cache:
        whole = [
            by_arithmetic(ONE <= use(s)) for s in setting.symbols if s.domain == Domain.POSITIVE_INTEGER and s in inside
        ]
        logs = {}
        for fact in (*whole, *setting.facts):
            key, free = ("in logarithms", fact.statement), fact.statement.free
            wanted = (
                key not in setting.cache
                and free & inside
                and all(s in inside or s.domain.sign == Sign.POSITIVE for s in free)
            )
            if wanted and (found := _as_powers(setting, fact.statement)) is not None:
                op, p, q = found
                logs[fact.statement] = powers.transfer(
                    op, p, q, restate(make(op, p.value, q.value), fact), towards_logs=True
                )
        result = setting.knowing([*logs.values(), *setting.facts]) if logs else setting
        # Once is enough: logarithms of logarithms come only where the goal brings them.
        for old, proof in logs.items():
            result.cache["in logarithms", proof.statement] = result.cache["in logarithms", old] = proof
        setting.cache["logarithmic", inside] = result.cache["logarithmic", inside] = result
        result.cache["simplified"] = result
    found_setting: Setting = setting.cache["logarithmic", inside]
    return found_setting


def in_logarithms(setting: Setting, goal: Term) -> tuple[Term, Callable[[Proof], Proof]] | None:
    found = _as_powers(setting, goal)
    if found is None:
        return None
    op, p, q = found
    wanted = make(op, p.exponent, q.exponent)
    if canonical(wanted) is canonical(goal):
        return None
    return wanted, lambda proof: restate(goal, powers.transfer(op, p, q, proof, towards_logs=False))
