"""Random programs: a network, claims about it and about its prompt, names that clash, and points to run it at."""

import itertools
import random
from fractions import Fraction

from . import syntax as s
from .annotation import Annotator, held, union
from .interpreter import Reading, TooLarge, Undefined, filled, shape_of, value
from .networks import HALF, Networks, Place, is_bound

VALUES = {"sizes": (1, 2, 2, 3), "naturals": (0, 1, 2), "positive": (HALF, 1, 2, 3, 4)}
NUMBERS = (-2, -1, -HALF, 0, Fraction(1, 3), 1, Fraction(3, 2), 2)


def draw_point(rng, parameters, tokens, sizes=None):
    point = {}
    for parameter in parameters:
        options = sizes if sizes and parameter.kind == "sizes" else VALUES.get(parameter.kind, NUMBERS)
        point[parameter] = filled(shape_of(parameter, point), lambda options=options: rng.choice(options))
    bounded = {slot.var for slot in tokens.slots if slot.bound is not None}
    for slot, kind, _ in s.data_of(tokens):
        shape = (
            shape_of(slot, point)
            if kind is None
            else (value(dict(tokens.classes)[kind], point), *shape_of(slot, point))
        )
        scale = Fraction(1, 3) if slot in bounded else 1
        point[slot, kind] = filled(shape, lambda scale=scale: scale * rng.choice(NUMBERS))
    return point


def readings(program, seed, count):
    """Up to `count` readings at points that meet the hypotheses. The second has the least sizes, the third larger."""
    rng, found = random.Random(seed), []
    for attempt in range(12 * count):
        sizes = {1: (1,), 2: (2, 3)}.get(len(found)) if attempt < 2 * count else None
        reading = Reading(program.on, program.network, draw_point(rng, program.parameters, program.on, sizes))
        if reading.admits(program) and reading.layers <= 14:
            found.append(reading)
        if len(found) == count:
            break
    return found


class Programs(Networks):
    # Token sets

    def count(self, kind):
        return dict(self.on.classes)[kind]

    def token(self, side, scope=(), kind=None):
        if scope and kind is None and self.chance(0.7):
            return self.one(*scope)
        kind = kind or self.one(*s.class_names(self.on))
        count = self.count(kind)
        if self.chance(0.08):
            return ("token", side, kind, 0 if self.chance(0.05) else self.one(2, 3, ("+", count, 1)))
        return ("only", side, kind) if count == 1 and self.chance(0.8) else ("token", side, kind, self.one(1, count))

    def token_set(self, side, scope=(), depth=2):
        match self.weighted(one=2, all=1, union=1.5 * depth, prefix=1.5 * depth):
            case "one":
                return ("class", side, self.one(*s.class_names(self.on)))
            case "all":
                return ("all", side)
            case "union":
                other = "H" if self.chance(0.04) else side
                return ("union", self.token_set(side, scope, depth - 1), self.token_set(other, scope, depth - 1))
        return ("prefix", self.token_set(side, scope, depth - 1), self.token(side, scope))

    def scalar(self, token):
        slot = self.one(*self.on.slots).var
        found = ("slot", token, slot)
        for length in slot.shape:
            found = ("item", found, self.one(1, length))
        return self.one(found, found, found, found, ("position", token), ("index", token))

    def about_sets(self, side="H", scope=()):
        """A set against one of its operands, or against itself written otherwise."""
        if not scope and self.chance(0.25):
            return ("forall", self.token_set(side, depth=0), self.bind(lambda i: self.about_sets(side, (i,))))
        tokens = self.token_set(side, scope)
        match tokens:
            case ("union", a, b):
                other = self.one(a, b, ("union", b, a))
            case ("prefix", ("prefix", inner, first), second):
                other = ("prefix", self.one(inner, inner, ("prefix", inner, second)), self.one(first, second))
            case ("prefix", inner, _):
                other = inner
            case _:
                other = self.token_set(side, scope, 1)
        body = self.bind(self.scalar)
        match self.weighted(total=5, count=2, mean=1, largest=1):
            case "count":
                return ("<=", ("total", other, self.bind(lambda _: 1)), ("total", tokens, self.bind(lambda _: 1)))
            case "largest":
                return ("<=", s.apply(body, self.token(side, scope)), ("largest", tokens, body))
            case how:
                return ("equal", (how, tokens, body), (how, other, s.substitute(body, {})))

    def about_indices(self):
        kind, body = self.one(*s.class_names(self.on)), self.bind(self.scalar)
        count = self.count(kind)
        if self.chance(0.4):
            term = s.apply(body, ("token", "H", kind, self.one(1, 2, count, ("+", count, 1))))
            return self.one(("<=", 0, ("*", term, term)), ("equal", term, term))
        index = self.one(lambda k: k, lambda k: k, lambda k: ("+", k, 1), lambda k: ("-", ("+", count, 1), k))
        by_index = self.bind(lambda k: s.apply(body, ("token", "H", kind, index(k))))
        upper = self.one(count, count, ("+", count, 1))
        return ("equal", ("total", upper, by_index), ("total", ("class", "H", kind), body))

    def about_bounds(self):
        slots = [slot for slot in self.on.slots if slot.bound is not None and slot.call != "Rows"]
        if not slots:
            return self.about_sets()
        slot = self.one(*slots)
        bound = self.one(slot.bound, slot.bound, ("/", slot.bound, 2))
        content = ("slot", self.token("H"), slot.var)
        return ("<=", ("square", content), ("*", bound, bound)) if slot.var.shape else ("<=", ("abs", content), bound)

    # Names that bind

    def count_term(self, scope, depth, by_form=False):
        """A positive integer, with as many binders as fit. Only one that is an integer `by_form` may be a count."""
        if depth == 0:
            return self.one(self.size("N"), self.size("K"), *scope, *scope, *scope)

        def inner(*more):
            return self.count_term((*scope, *more), depth - 1, by_form)

        match self.weighted(plus=2, total=2, call=3, define=1, **({} if by_form else {"ones": 2, "sequence": 1.5})):
            case "plus":
                return ("+", inner(), self.one(inner(), ("*", 2, inner())))
            case "total":
                return ("total", self.count_term(scope, 0), self.bind(inner))
            case "call":
                return ("call", self.fresh(), self.bind(inner), self.count_term(scope, depth - 1, by_form=True))
            case "ones":
                entries = self.one(lambda n: ("ones", n), lambda n: ("vector", n, self.bind(lambda _: 1)))
                return ("square", ("call", self.fresh(), self.bind(entries), ("*", 2, self.count_term(scope, 0))))
            case "define":
                return ("define", self.fresh(), inner())
        t, w = self.fresh(), self.fresh()
        step = s.Fn((t, w), ("+", w, self.one(("+", t, 1), inner())))
        return ("sequence", self.fresh(), inner(), step, self.one(1, 2, self.count_term(scope, 0)))

    def about_names(self):
        if self.chance(0.25):
            n = self.parameter("N")
            twice = ("square", ("call", self.fresh(), self.bind(lambda k: ("ones", k)), ("*", 2, n)))
            return ("equal", twice, self.one(n, ("*", 2, n)))
        term = self.count_term((), 2)
        return ("equal", term, self.one(s.plain(term), s.plain(term), ("+", s.plain(term), 1), self.count_term((), 1)))

    def about_domains(self, instance):
        parameter, replaced = self.one(*instance.at)
        return (
            ("implies", ("given", instance), ("<", self.one(0, 0, 1), replaced)) if parameter.kind != "real" else None
        )

    def facts(self, instance):
        makers = [self.about_sets] * 4 + [self.about_indices, self.about_bounds, self.about_names]
        formulas = [self.one(*makers)() for _ in range(2)]
        if instance and instance.at and (formula := self.about_domains(instance)):
            formulas.append(formula)
        return tuple(s.Claim(f"fact {k}", formula) for k, formula in enumerate(formulas))

    # Claims about the network

    def spoiled(self, content):
        """An expression with one small change, which is most often a real one."""
        if isinstance(content, s.Fn):
            return s.Fn(content.params, self.spoiled(content.body))
        if s.op(content) == "+" and self.chance(0.7):
            return self.one(content[1], ("-", *content[1:]), ("+", content[1], ("*", 2, content[2])))
        return ("*", 2, content)

    def map_claim(self, entries):
        entries, kinds = list(entries), s.class_names(self.on)
        slot, key, content = entries.pop(self.rng.randrange(len(entries)))
        content = self.spoiled(content) if self.chance(0.3) else content
        keys = [key]
        if key is None:
            keys = self.one([None], [None], [("all", "H")], [union([k]) for k in kinds], [union(self.some(kinds))])
            if self.chance(0.03) and len(kinds) > 1:
                keys = [union(kinds[:1]), ("all", "H")]
            elif self.chance(0.03) and self.count(kinds[0]) != 1:
                keys = [("prefix", union(kinds[:1]), ("token", "H", kinds[0], 1)), *(union([k]) for k in kinds[1:])]
        return s.Claim("map", (*entries, *(s.Entry(slot, key, content) for key in keys)))

    def output_claim(self, state):
        slot, kind = self.one(*state) if state else (self.on.slots[0].var, self.on.classes[0][0])
        change = self.spoiled if self.chance(0.4) else lambda content: content
        if self.chance(0.15):
            return s.Claim("output", self.about_sets("out"))
        if self.chance(0.6) or slot.shape:
            token = self.token("out", kind=kind)
            expected = change(held(state, slot, kind, (token[0], "H", *token[2:])))
            return s.Claim("output", ("equal", ("slot", token, slot), expected))
        after = ("total", ("class", "out", kind), self.bind(lambda j: ("slot", j, slot)))
        before = ("total", ("class", "H", kind), self.bind(lambda j: change(held(state, slot, kind, j))))
        return s.Claim("output", ("equal", after, before))

    def size_claims(self, reading):
        """Bounds at or just below what one point gives. Other points decide whether they hold."""
        for name in self.rng.sample(s.SIZES[:4], 1) + self.rng.sample(["layers", "norm", "norm"], 1):
            try:
                size = getattr(reading, name)
            except (Undefined, TooLarge):
                continue
            if name == "norm":
                yield s.Claim(name, self.one(int(size) + 1, int(size) + 1, Fraction(int(7 * size), 8)))
            else:
                counts = [p for p in reading.point if getattr(p, "kind", "") == "sizes" and reading.point[p] == size]
                yield s.Claim(name, self.one(size, size, max(size - 1, 0), *counts), self.chance(0.4))

    # The whole

    def christen(self, parameters):
        """Slots must differ from each other, and symbols too. Past the pool they take names that it might make up."""
        names = [name + suffix for suffix in ("", "1", "2", "12", "3", "4") for name in self.pool]
        data = {slot for slot, _, _ in s.data_of(self.on)}
        slots = [slot.var for slot in self.on.slots]
        taken = {"slots": set(), "symbols": set()}
        for var in self.rng.sample(slots + parameters, len(slots + parameters)):
            groups = ["slots"] * (var in slots) + ["symbols"] * (var in data or var in parameters)
            var.name = next(name for name in names if not any(name in taken[group] for group in groups))
            for group in groups:
                taken[group].add(var.name)
        if self.chance(0.02):
            self.confuse(parameters)

    def confuse(self, parameters):
        """Gives the name of some data to another symbol, if possible one that differs in nothing else."""
        counts, arrays = dict(self.on.classes), list(s.data_of(self.on))
        single = [slot for slot, kind, suffix in arrays if counts.get(kind, 1) == 1 and not suffix]
        pairs = [
            (slot.name + suffix, other, counts.get(kind, 1) == 1 and other.shape == slot.shape)
            for slot, kind, suffix in arrays
            for other in parameters + single * bool(suffix)
            if other is not slot
        ]
        alike = [pair for pair in pairs if pair[2] and pair[1].kind in ("real", "vectors", "slot")]
        if pairs:
            name, other, _ = self.one(*(alike or pairs))
            other.name = name

    def program(self):
        self.on = self.tokens()
        slots = tuple(slot.var for slot in self.on.slots)
        place = Place(self.on, slots, slots)
        annotator = Annotator(self.on, self.fresh)
        network, state = annotator.run(self.part(place, self.one(1, 2, 2, 3)), {} if self.tame else None)
        instance = annotator.run(self.lent(place, 2, measured=True), None)[0] if self.chance(0.15) else None
        counts = [count for _, count in self.on.classes if isinstance(count, s.Var)]
        given = (("<=", 2, self.one(*counts)),) if counts and self.chance(0.2) else ()
        claims = [self.map_claim(annotator.map(state)), self.output_claim(state)] if state is not None else []
        claims = self.some(claims) if claims else []
        program = s.Program((), self.on, network, given, tuple(claims), self.facts(instance), instance)
        used = {var for var in s.walk(program) if isinstance(var, s.Var)}
        used |= {length for var in used for length in var.shape}
        parameters = sorted((p for p in self.roles.values() if p in used), key=lambda p: bool(p.shape))
        self.christen(parameters)
        for var in dict.fromkeys(filter(is_bound, s.walk(program))) if parameters else ():
            var.name = self.one(*parameters).name if self.chance(0.2) else var.name
        program = program._replace(parameters=tuple(parameters))
        for reading in readings(program, self.rng.random(), 1) if claims else ():
            sizes = {claim.name: claim for claim in self.size_claims(reading)}
            program = program._replace(claims=(*claims, *sizes.values()))
        return program


def generate(seed, facts=True, claims=True):
    rng = random.Random(seed)
    for _ in itertools.count():
        program = Programs(rng).program()
        if sum(1 for _ in s.walk(program.network)) < 6000 and readings(program, seed, 1):
            return program._replace(facts=program.facts * facts, claims=program.claims * claims)


def without_annotations(program):
    """The same network and claims, with no `Stated`, lending or `define`. Its repeats state their slots afresh."""
    names = itertools.cycle(sorted({var.name for var in s.walk(program) if isinstance(var, s.Var)})[:3])
    annotator = Annotator(program.on, lambda: s.Var(next(names)))
    network = annotator.run(s.plain(program.network), {} if program.claims else None)[0]
    return program._replace(
        network=network, claims=s.plain(program.claims), facts=s.plain(program.facts), instance=None
    )
