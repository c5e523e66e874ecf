"""Pieces of a result that every kind of report shows."""

from attnproof.symbolic.kernel.network import Slot, TokenClass
from attnproof.symbolic.kernel.normal import same
from attnproof.symbolic.kernel.substitution import substitute, with_args
from attnproof.symbolic.kernel.terms import ZERO, Term, add, make, subterms
from attnproof.symbolic.records import Gate, ResultReport
from attnproof.symbolic.results import Result


def changed_cells(result: Result) -> list[tuple[Slot, list[TokenClass], Term]]:
    """What `maps` says, with the classes that change alike together."""
    assert result.tokens is not None and result.maps is not None
    found: dict[tuple[Slot, Term], list[TokenClass]] = {}
    for slot in result.tokens.layout.slots:
        for kind in result.tokens.layout.classes:
            if not same((value := result.maps[kind, slot].body), result.tokens.state[kind, slot].body):
                found.setdefault((slot, add(*value.args) if value.op == "add" else value), []).append(kind)
    return [(slot, kinds, value) for (slot, value), kinds in found.items()]


def definitions(report: ResultReport) -> list[tuple[Term, Term]]:
    """Each abbreviation and sequence that the report shows, with what it stands for; inner ones first."""
    found: dict[str, list[tuple[Term, Term]]] = {}

    def visit(root: Term) -> None:
        for node in subterms(root):
            if node.op == "named" and node.data.name not in found:
                visit(node.data.body)
                found[node.data.name] = [(with_args(node, *node.data.parameters), node.data.body)]
            elif node.op == "iterate" and node.bound[1].data.name not in found:
                found[node.bound[1].data.name] = _recursion(node)

    steps = [step for claim in report.claims for step in claim.steps]
    for term in (*report.result.terms(), *(s.formula for s in sorted(steps, key=lambda step: step.kind == "use"))):
        visit(term)
    return [pair for pairs in found.values() for pair in pairs]


def _recursion(node: Term) -> list[tuple[Term, Term]]:
    counter, *states = node.bound
    t = make("var", data=counter.data._replace(role="turn"))

    def at(place: int, count: Term) -> Term:
        return make("iterate", count, *node.args[1:], data=place, bound=node.bound)

    now = {counter.data: t} | {state.data: at(place, t) for place, state in enumerate(states)}
    rules = zip(node.args[1:], node.args[1 + len(states) :], strict=False)
    return [
        pair
        for n, (start, step) in enumerate(rules)
        for pair in ((at(n, ZERO), start), (at(n, t + 1), substitute(step, now)))
    ]


def gate_place(gate: Gate) -> str:
    if gate.head is None:
        return f"{gate.layer}, the MLP, {gate.query} tokens"
    return f"{gate.layer}, head {gate.head}, {gate.query} attending to {gate.key}"
