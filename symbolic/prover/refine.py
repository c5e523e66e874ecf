"""The core loop: ask z3, add the facts and lemmas that its model breaks, and ask again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ..kernel import rules
from ..kernel.clock import charge
from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.operators import Sign
from ..kernel.logic.terms import Term
from ..kernel.rules import NotShown, Proof
from ..sampling.floats import to_float
from . import powers
from .algebra import atoms_in, is_transcendental
from .budget import spend
from .countermodel import Model, read_values
from .inference import by_arithmetic, restate
from .knowledge import Setting
from .lemmas import Lemmas, Level, enclosure
from .powers import Power

PER_ROUND = 4


def at_once(goal: Term, facts: Sequence[Proof]) -> Proof | None:
    try:
        if not goal.free:
            return rules.enclose(goal, {})
    except NotShown:
        pass
    try:
        return rules.arithmetic(goal)
    except NotShown:
        return next((rules.arithmetic(goal, [f]) for f in facts if canonical(f.statement) is canonical(goal)), None)


def easily(setting: Setting, goal: Term) -> Proof | None:
    """A side condition, such as a sign."""

    def find() -> Proof | None:
        return at_once(goal, setting.facts) or (refine(setting, goal, 8, 0.02) if setting.plausible(goal) else None)

    known = setting.remembered(("easily", canonical(goal)), find)
    return known and restate(goal, known)


def logarithm(setting: Setting, value: Term) -> Power | None:
    def find() -> Power | None:
        if value.sign != Sign.POSITIVE and not setting.plausible(value > 0):
            return None
        return powers.logarithm(value, lambda factor: easily(setting, factor > 0), setting.facts)

    return setting.remembered(("logarithm", value), find)


def refine(setting: Setting, goal: Term, rounds: int, seconds: float, written: Sequence[Term] = ()) -> Proof | None:
    """`rounds` and `seconds` (as solver steps) bound the work, so that the outcome does not depend on the load."""
    facts = _relevant(setting.facts, goal)
    formulas = [goal, *(fact.statement for fact in facts)]
    lemmas = Lemmas(formulas, lambda value: logarithm(setting, value), setting, written)
    # A maximum or a ceiling stays a bare variable until a model shows that its meaning matters.
    opaque = {node for node in atoms_in(*formulas) if node.op in ("max", "min", "floor", "ceil")}
    levels: list[Level] = [
        lambda model: (fact for fact in facts if model.touches(fact.statement) and model.breaks(fact.statement)),
        lambda model: _bounds_by_parts(model, opaque),
        *lemmas.levels(),
        lambda model: (fact for fact in setting.facts if model.breaks(fact.statement)),
    ]
    transcendental = any(map(is_transcendental, atoms_in(*formulas)))
    active = {canonical(proof.statement): proof for proof in _plain_bounds(facts, goal)}
    methods = ["cad", "incremental", "cad-shuffled"]
    for _ in range(rounds):
        charge(300)
        answer = _ask(goal, list(active.values()), methods, seconds, opaque)
        if not isinstance(answer, NotShown):
            return answer
        model = Model({node: to_float(value) for node, value in read_values(answer).items()})
        for place, level in enumerate(levels):
            if place == 2 and (misread := {node for node in opaque if model.misreads(node)}):
                opaque -= misread
                break
            if place == 2 and transcendental and not setting.plausible(goal):
                return None
            fresh = (proof for proof in level(model) if canonical(proof.statement) not in active)
            if new := list(islice(fresh, PER_ROUND)):
                active |= {canonical(proof.statement): proof for proof in new}
                break
        else:
            unused = {canonical(f.statement): f for f in setting.facts if canonical(f.statement) not in active}
            if not unused and not opaque:  # rounding can hide that the model breaks a hypothesis, so all were given
                setting.cache["false", canonical(goal)] = not any(map(is_transcendental, model.given))
                return None
            active, opaque = active | unused, set()
    return None


def _ask(
    goal: Term, facts: list[Proof], methods: list[str], seconds: float, opaque: set[Term]
) -> Proof | NotShown | None:
    """A proof, a model, or neither. A method that gives no answer goes to the back of the queue."""
    for method in list(methods):
        spend()
        try:
            return rules.arithmetic(goal, facts, method, seconds, opaque)
        except NotShown as answer:
            if answer.model is not None:
                return answer
            spend(int(400 * seconds))  # it used all its steps
            methods.append(methods.pop(0))
    return None


def _plain_bounds(facts: Sequence[Proof], goal: Term) -> Iterator[Proof]:
    """Numbers that bound the goal's atoms. They cost the solver nothing, so no round is spent on finding them."""
    own = atoms_in(goal)
    for fact in facts:
        relation = canonical(fact.statement)
        varying = (
            [atom for atom in P.atoms(normal(relation.args[1])) if atom.free] if relation.op in ("le", "lt") else []
        )
        if len(varying) == 1 and varying[0] in own:
            own += atoms_in(relation)
            yield fact
    yield from filter(
        None, (enclosure(atom, 5) for atom in dict.fromkeys(own) if not atom.free and is_transcendental(atom))
    )


def _bounds_by_parts(model: Model, opaque: set[Term]) -> Iterator[Proof]:
    for node in model.given:
        for part in node.args if node in opaque and node.op in ("max", "min") else ():
            bound = node >= part if node.op == "max" else node <= part
            if all(atom in model.given for atom in P.atoms(normal(part))) and model.breaks(bound):
                yield by_arithmetic(bound)


def _relevant(facts: Sequence[Proof], goal: Term) -> list[Proof]:
    """The facts linked to the goal by their variables, nearest first; but none that alone mentions a variable."""
    if not goal.free:
        return list(facts)
    kept = list(facts)
    while True:
        uses = Counter(symbol for formula in (goal, *(fact.statement for fact in kept)) for symbol in formula.free)
        shared = [f for f in kept if all(uses[s] > 1 or s.domain.sign for s in f.statement.free)]
        if len(shared) == len(kept):
            break
        kept = shared
    reached, found = set(goal.free), list[Proof]()
    while new := [fact for fact in kept if fact not in found and fact.statement.free & reached]:
        found += sorted(new, key=lambda fact: len(fact.statement.free - reached))
        reached.update(*(fact.statement.free for fact in new))
    return found
