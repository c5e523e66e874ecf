"""Holds the product to the interpreter, on a program as drawn, with distinct names, and without annotations."""

import math
import traceback
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

import attnproof

from . import syntax as s
from .checker import Checker, load
from .generator import generate, readings, without_annotations
from .interpreter import Reading, TooLarge, Undefined, column, filled, members, shape_of
from .refusals import excuses, reasons
from .translation import Translation

UNDECIDED = ("tested", "unknown")


class Disagreement(NamedTuple):
    seed: int
    kind: str
    detail: str
    text: str

    def __str__(self):
        return f"# seed {self.seed}, {self.kind}: {' '.join(self.detail.split())}\n{self.text}"


def exact(numbers):
    return tuple(map(exact, numbers)) if isinstance(numbers, list | tuple) else Fraction(numbers)


def listed(numbers):
    return list(map(listed, numbers)) if isinstance(numbers, tuple) else numbers


def close(a, b):
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)


class Variant:
    """One spelling of a program, in the product's hands."""

    def __init__(self, label, program, distinct, report):
        self.label, self.program, self.report = label, program, report
        self.translation = Translation(program, distinct)
        self.reasons, self.results = reasons(program, distinct), {}

    def disagree(self, kind, detail):
        self.report(kind, f"({self.label}) {detail}", self.translation.text)

    def parameters(self, point):
        return {self.translation.name(p): listed(point[p]) for p in self.program.parameters}

    def where(self, point):
        data = {name: point[key] for key, name, _ in self.data()}
        return ", ".join(f"{name}={np.array(x, dtype=str)}" for name, x in (self.parameters(point) | data).items())

    def data(self):
        """(key in a point, name, whether the product leaves out the axis of tokens)"""
        counts = dict(self.program.on.classes)
        for slot, kind, suffix in s.data_of(self.program.on):
            yield (slot, kind), self.translation.name(slot) + suffix, counts.get(kind) == 1

    def load(self):
        """Whether there is anything to compare."""
        try:
            self.results = load(self.translation.body)
        except attnproof.InputError as error:
            self.reasons = self.reasons or excuses(self.program, str(error))
            if not self.reasons:
                self.disagree("refused", str(error))
            return False
        if self.reasons:
            self.disagree("accepted", self.reasons[0])
        return not self.reasons

    def run(self, reading):
        """Compares the output and sizes, and returns the derived norm."""
        point = reading.point
        try:
            expected = [column(token.slots) for token in reading.output]
        except Undefined:
            expected = None
        try:
            model = attnproof.build(self.results["runs"], **self.parameters(point))
        except attnproof.InputError as error:
            if expected is not None:
                self.disagree("not built", f"{error}; at {self.where(point)}")
            return None
        if expected is None:
            return self.disagree("built", f"a weight is undefined at {self.where(point)}")
        data = {name: np.array([point[key][0] if one else point[key]], dtype=object) for key, name, one in self.data()}
        found = model.forward(**data, precision="exact")[0].T.tolist()
        if found != expected:
            found, expected = (np.array(x, dtype=str).tolist() for x in (found, expected))
            self.disagree("output", f"got {found}, expected {expected}, at {self.where(point)}")
        self.compare_sizes("size", model.sizes, reading)
        return model.sizes["norm"]

    def compare_sizes(self, kind, found, reading):
        for name in s.SIZES:
            expected = getattr(reading, name)
            if not close(found[name], expected) and not (name == "norm" and found[name] > expected):
                self.disagree(kind, f"{name} is {found[name]}, expected {expected}, at {self.where(reading.point)}")

    def measure(self, point):
        reading = Reading(self.program.on, self.program.instance, point)
        try:
            _ = reading.norm
        except Undefined:
            return
        values, terms = self.parameters(point), self.results["measured"]
        found = {name: attnproof.estimate(terms[name], values, draws=2).value for name in s.SIZES}
        self.compare_sizes(".sizes", found, reading)

    def at_witness(self, witness):
        """A witness may leave out what plays no part."""
        point = {}
        for p in self.program.parameters:
            if (given := witness.get(self.translation.name(p))) is not None:
                point[p] = exact(given)
                for length, count in zip(p.shape, np.shape(given), strict=True):
                    if isinstance(length, s.Var) and self.translation.name(length) not in witness:
                        point[length] = count
            else:
                point[p] = filled(shape_of(p, point), lambda: 1)
        for (slot, kind), name, one in self.data():
            count = [len(members(dict(self.program.on.classes)[kind], point))] if kind else []
            zero = filled((*count, *shape_of(slot, point)), int)
            point[slot, kind] = (
                zero if name not in witness else (exact(witness[name]),) if one else exact(witness[name])
            )
        return Reading(self.program.on, self.program.network, point)

    def judge(self, result, truths, check):
        """Compares the verdicts on a result's claims with their truth at our points, and returns them."""
        found = check(self.translation.body, result)
        if not isinstance(found, dict):
            return found and self.disagree("crash", found)
        claims = getattr(self.program, result)
        for claim in claims:
            verdict, witness = found[claim.name]["verdict"], found[claim.name].get("witness")
            if verdict in ("proved", "conditional"):
                for point, truth in truths[claim.name]:
                    if truth in (False, "undefined"):
                        self.disagree("proved", f"{claim.name} is {truth} at {self.where(point)}")
                        break
            elif verdict not in UNDECIDED:
                self.confirm(claim, verdict, witness, claims if result == "claims" else ())
        return {claim.name: found[claim.name]["verdict"] for claim in claims}

    def confirm(self, claim, verdict, witness, beside):
        if witness is None:
            return self.disagree("witness", f"{claim.name} is {verdict} with no witness")
        reading = self.at_witness(witness)
        if not reading.admits(self.program):
            return self.disagree("witness", f"{claim.name} is {verdict} outside the hypotheses, at {witness}")
        truth = reading.truth(claim)
        if verdict == "ill-posed" and beside and reading.truth(s.Claim("norm", 0)) == "undefined":
            return None  # an undefined weight may spoil every claim about its network
        if truth not in ((False, None) if verdict == "refuted" else ("undefined",)):
            self.disagree("witness", f"{claim.name} is {verdict}, but is {truth} at {witness}")
        return None


class Comparison:
    def __init__(self, seconds):
        self.counts, self.disagreements, self.check = Counter(), [], Checker(seconds)

    def close(self):
        self.check.close()

    def add(self, seed, facts=True, claims=True):
        """Compares one program, and returns its disagreements."""
        before, program = len(self.disagreements), generate(seed, facts, claims)

        def report(kind, detail, text):
            self.disagreements.append(Disagreement(seed, kind, detail, text))

        variants = [Variant("as drawn", program, False, report), Variant("renamed", program, True, report)]
        annotated = (program.network, program.facts)
        if s.plain(annotated) != annotated and not variants[1].reasons:
            variants.append(Variant("plain", without_annotations(program), False, report))
        self.counts["programs"] += 1
        try:
            self.compare(seed, variants, [result for result in ("facts", "claims") if getattr(program, result)])
        except TooLarge:
            self.counts["programs cut short by large numbers"] += 1
        except Exception as error:  # a traceback is never the right answer
            last = traceback.extract_tb(error.__traceback__)[-1]
            self.current.disagree("crash", f"{type(error).__name__} in {last.name}: {error}")
        return self.disagreements[before:]

    def each(self, variants):
        for self.current in variants:
            yield self.current

    def compare(self, seed, variants, results):
        drawn, program = variants[0], variants[0].program
        variants = [variant for variant in self.each(variants) if variant.load()]
        if drawn not in variants:
            self.counts["programs refused"] += 1
            self.counts[f"refused: {(drawn.reasons or ['for no good reason'])[0]}"] += 1
            return
        points = readings(program, seed, 5 if results else 1)
        norms = [norm for variant in self.each(variants) if (norm := variant.run(points[0])) is not None]
        if norms:
            self.counts["programs run"] += 1
            self.counts["spellings run"] += len(norms)
            self.counts["programs with the exact norm"] += close(norms[0], points[0].norm)
            if not all(close(norm, norms[0]) for norm in norms):
                drawn.disagree("changed", f"the derived norms are {norms} at {drawn.where(points[0].point)}")
        for variant in self.each(variants[:2] if program.instance else ()):
            variant.measure(points[0].point)
            self.counts["instances measured"] += variant is drawn
        for result in results:
            self.verdicts(variants, result, points)

    def verdicts(self, variants, result, points):
        drawn = variants[0]
        claims = getattr(drawn.program, result)
        truths = {claim.name: [(at.point, at.truth(claim)) for at in points] for claim in claims}
        found = {}
        for variant in self.each(variants):
            found[variant] = variant.judge(result, truths, self.check) or {}
            if not found[variant]:
                self.counts[f"checks of {result} with no answer, {variant.label}"] += 1
            if not found[drawn]:
                return
        self.counts[f"programs with {result} checked"] += 1
        for name, verdict in found[drawn].items():
            seen = {truth for _, truth in truths[name]}
            ours = "undefined" if "undefined" in seen else "false" if False in seen else "true"
            self.counts[f"{result} {ours} at our points"] += 1
            self.counts[f"{result} {ours} at our points: {'undecided' if verdict in UNDECIDED else verdict}"] += 1
            for variant in variants[1:]:
                other = found[variant].get(name, verdict)
                if other == verdict or {other, verdict} <= set(UNDECIDED):
                    continue
                # Annotations are there to help proofs. And a claim may be false at one point, undefined at another.
                helped = variant.label == "plain" and {other, verdict} & set(UNDECIDED)
                if helped or {other, verdict} == {"refuted", "ill-posed"}:
                    self.counts[f"{result} decided otherwise when {variant.label}, without contradiction"] += 1
                else:
                    drawn.disagree("changed", f"{name} is {verdict}, but {other} when {variant.label}")
