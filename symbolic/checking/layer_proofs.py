"""Proofs that a network follows its outline, layer by layer; or the first place where it does not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..claims.results import Result
from ..kernel import rules
from ..kernel.logic.terms import FALSE, ONE, Term, implies, universal
from ..kernel.networks.layout import State, token
from ..kernel.networks.measures import depth
from ..kernel.networks.network import LayerWeights, Loop, Part
from ..kernel.networks.outline import Obligation, Stage, obligations, substitute_state
from ..kernel.networks.sublayers import AttentionWeights, PerceptronWeights, score
from ..kernel.rules import Proof
from ..networks.construction import Construction
from ..networks.long_outlines import is_unstated
from ..prover.inference import by_arithmetic, restate
from ..syntax.language import index
from ..syntax.printing import text
from ..syntax.tidy import tidy
from ..tactics.context import Context, Trail, blurred
from ..tactics.inequalities import rests_on_cauchy_schwarz
from .records import Failure, Gate, Step, Update
from .step_proofs import by_induction, carried_over


@dataclass
class LayerProofs:
    proofs: dict[Obligation, Proof] = field(default_factory=dict)
    gates: list[Gate] = field(default_factory=list)
    updates: list[Update] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    uses: list[tuple[str, str]] = field(default_factory=list)
    failure: Failure | None = None
    failed_invariants: list[Failure] = field(default_factory=list)
    complete: bool = False


class LayerProver:
    def __init__(
        self, construction: Construction, context: Context, proofs_of: Callable[[Result], LayerProofs]
    ) -> None:
        self._construction, self._proofs_of = construction, proofs_of
        self._contexts: dict[tuple[int, ...], Context] = {(): context}
        self._lent: dict[tuple[int, ...], list[Proof]] = {}
        self.found = LayerProofs()

    def run(self) -> None:
        steps = obligations(self._construction.network, self._construction.outline)[0]
        if lost := next((step for step in steps if is_unstated(step.formula)), None):
            note = f"slot {lost.slot.name} has grown too large to follow; say what it holds, with Stated or Repeat"
            self.found.failure = Failure(FALSE, layer=self._name(lost.path), note=note)
            return
        for step in steps:
            loops = step.path if step.moment == "turn" else step.path[:-1]
            trail = Trail()
            context = Context(
                (*self._inside(loops).facts, *(self._borrowed(step.path) if step.moment == "layer" else ())), trail
            )
            goal = step.formula
            for _ in loops:
                goal = goal.args[0].args[1]
            proof = context.prove(goal)
            gates = list(self._gates(step, trail))
            if proof is None:
                self.found.failure = self.found.failure or self._failure(step, goal, trail, gates)
                return
            for level in range(len(loops), 0, -1):
                loop = self._loop(loops[:level])
                proof = rules.generalise(loop.counter, rules.discharge(loop.counter + 1 <= loop.times, proof))
            self.found.proofs[step] = restate(step.formula, proof)
            self.found.updates += self._update(step, goal, trail)
            self.found.gates += (gate for gate in gates if gate.sign is not None and gate not in self.found.gates)
        self.found.complete = True

    def after(self) -> Context:
        """The facts, with the invariants of the outermost loops."""
        return self._contexts[()]

    def _place(self, path: tuple[int, ...]) -> tuple[Part, Stage, State]:
        """The part at a path, its stage, and the state before it."""
        parts: Sequence[Part] = self._construction.network.parts
        stages: Sequence[Stage] = self._construction.outline
        state = self._construction.network.start
        for place in path[:-1]:
            loop = parts[place]
            assert isinstance(loop, Loop)
            parts, stages, state = loop.body, stages[place].body, stages[place].state
        if path[-1]:
            earlier, state = parts[path[-1] - 1], stages[path[-1] - 1].state
            state = (
                substitute_state(state, {earlier.counter.data: earlier.times}) if isinstance(earlier, Loop) else state
            )
        return parts[path[-1]], stages[path[-1]], state

    def _loop(self, path: tuple[int, ...]) -> Loop:
        loop = self._place(path)[0]
        assert isinstance(loop, Loop)
        return loop

    def _inside(self, path: tuple[int, ...]) -> Context:
        """What is known during a turn of the loop at `path`."""
        if path not in self._contexts:
            outer, loop = self._inside(path[:-1]), self._loop(path)
            t, known = loop.counter, []
            if path in self._construction.invariants:
                invariant, source = self._construction.invariants[path]
                goal, attempt = universal(t, implies(t <= loop.times, invariant)), Context(outer.facts)
                quick = Context(outer.facts, efforts=outer.efforts[:1])
                proof = quick.prove(goal) or by_induction(attempt, goal) or Context(outer.facts).prove(goal)
                self.found.steps.append(Step("invariant", goal, source, proof))
                if proof is None:
                    remaining = goal if attempt.trail.remaining is None else attempt.trail.remaining
                    self.found.failure = Failure(
                        remaining, source, self._name(path), note="the invariant was not shown"
                    )
                    self.found.failed_invariants.append(self.found.failure)
                else:
                    known = [proof, rules.specialise(proof, t)]
                    outer = self._contexts[path[:-1]] = outer.knowing(known[:1])
            inside = outer.assuming(t + 1 <= loop.times)
            if known:
                now = by_arithmetic(t <= loop.times, [rules.assume(t + 1 <= loop.times)])
                inside = inside.knowing([rules.detach(known[1], now)])
            self._contexts[path] = inside
        return self._contexts[path]

    def _borrowed(self, path: tuple[int, ...]) -> list[Proof]:
        """The equations that a result proved for this layer, at our values."""
        start = next(
            (path[:level] for level in range(1, len(path) + 1) if path[:level] in self._construction.borrowed), None
        )
        if start is None:
            return []
        if start not in self._lent:
            instance, context = self._construction.borrowed[start], Context(self._inside(start[:-1]).facts)
            theirs, self._lent[start] = self._proofs_of(instance.result), []
            for proof in theirs.proofs.values() if theirs.complete else ():
                if (ours := carried_over(context, proof, instance)) is None:
                    note = f"a hypothesis of {instance.result.id} was not shown"
                    note += "; state it as the invariant= of the repeat" * (len(start) > 1)
                    assert context.trail.remaining is not None
                    self.found.failure = self.found.failure or Failure(
                        context.trail.remaining, instance.result.location, self._name(start), note=note
                    )
                    break
                self._lent[start].append(ours)
            if theirs.complete and (instance.result.id, "map") not in self.found.uses:
                self.found.uses.append((instance.result.id, "map"))
        return self._lent[start]

    def _name(self, path: tuple[int, ...]) -> str:
        """Such as "layer 1", "layer T + 1" or "layer 2 of the repeat at layer 1"."""
        parts = self._loop(path[:-1]).body if len(path) > 1 else self._construction.network.parts
        part = parts[path[-1]]
        own = (
            f"layer {text(depth(parts[: path[-1]]) + (0 if isinstance(part, LayerWeights) and part.completes else 1))}"
        )
        own = f"the repeat at {own}" if isinstance(part, Loop) else own
        return own if len(path) == 1 else f"{own} of {self._name(path[:-1])}"

    def _update(self, step: Obligation, goal: Term, trail: Trail) -> Iterator[Update]:
        layer, row = self._place(step.path)[0], self._construction.network.layout.slots.index(step.slot)
        if isinstance(layer, LayerWeights) and row in layer.written:
            defined, stated = (goal if step.kind.single else goal.args[0].args[1]).args
            closed = trail.obtained if trail.closed_gates else None
            middle = (
                [closed] if closed is not None and closed.shape == stated.shape and closed.free <= defined.free else []
            )
            yield Update(step.path, step.kind.name, step.slot.name, (defined, *middle, stated))

    def _gates(self, step: Obligation, trail: Trail) -> Iterator[Gate]:
        met = [*trail.closed_gates, *((s, None) for s in trail.open_gates)]
        layer, _, state = self._place(step.path)
        if not met or not isinstance(layer, LayerWeights) or step.moment != "layer":
            return
        layout = self._construction.network.layout
        query = token(layout, state, step.kind, ONE if step.kind.single else index("i"))
        heads = [
            (h, each.architecture) for each in layer.sublayers if isinstance(each, AttentionWeights) for h in each.heads
        ]
        mlps = [each for each in layer.sublayers if isinstance(each, PerceptronWeights)]
        scores = {
            (number, keys.name): blurred(
                score(head, query, token(layout, state, keys, ONE if keys.single else index("j")))
            )
            for number, (head, architecture) in enumerate(heads, 1)
            for keys in architecture.keys(layout, step.kind)
        }
        for written, proof in met:
            gate = Gate(self._name(step.path), None, step.kind.name, "", tidy(written), None, "", step.path)
            if proof is not None:
                because = tuple(sorted(proof.hypotheses, key=lambda formula: formula.key))
                gate = replace(
                    gate, sign=tidy(proof.statement), because=because, by_cauchy_schwarz=rests_on_cauchy_schwarz(proof)
                )
            places = [place for place, pattern in scores.items() if pattern is blurred(written)]
            yield from (replace(gate, head=n, key=key, source=layer.heads[n - 1].source) for n, key in places)
            if not places and mlps:
                yield replace(gate, source=mlps[0].source)

    def _failure(self, step: Obligation, goal: Term, trail: Trail, gates: list[Gate]) -> Failure:
        part, _, _ = self._place(step.path)
        equation = goal if step.kind.single else goal.args[0].args[1]
        failure = Failure(
            goal if trail.remaining is None else tidy(trail.remaining),
            layer=self._name(step.path),
            slot=step.slot.name,
            tokens=step.kind.name,
            expected=equation.args[1],
            obtained=tidy(equation.args[0] if trail.obtained is None else trail.obtained),
            gates=tuple(gate for gate in gates if gate.sign is None),
        )
        if isinstance(part, Loop):
            note = (
                "the tokens do not start as slots(0) says"
                if step.moment == "entry"
                else "a turn does not lead to slots(t + 1)"
            )
            return replace(failure, note=note)
        row = self._construction.network.layout.slots.index(step.slot)
        writers = [(n, head) for n, head in enumerate(part.heads, 1) if any(r == row for r, _ in head.V.blocks)]
        sources = [*(gate.source for gate in failure.gates), *(head.source for _, head in writers), part.source]
        return replace(failure, source=sources[0], heads=tuple(n for n, _ in writers))
