"""Random tokens and networks. Now and then one holds a mistake, which the product must refuse."""

import itertools
from fractions import Fraction
from typing import Any, NamedTuple

from . import syntax as s
from .annotation import summed, union

HALF = Fraction(1, 2)
KINDS = {
    "N": "sizes", "V": "sizes", "d": "sizes", "L": "sizes", "K": "sizes", "own": "sizes", "n": "naturals",
    "eta": "positive", "a": "real", "B": "positive", "u": "vectors", "A": "matrices", "c": "family",
}  # fmt: skip


class Place(NamedTuple):
    """Where a part stands."""

    tokens: s.Tokens
    reads: tuple
    writes: tuple
    indices: tuple = ()  # (expression, n) for each index in scope that runs over 1..n
    settings: Any = None  # set within a Parallel, whose layers must share them


class Networks:
    def __init__(self, rng):
        self.rng, self.roles = rng, {}
        self.primes = (n for n in itertools.count(5) if all(n % k for k in range(2, n)))
        # The product's own favourites are the names most likely to clash.
        self.pool = ["t", "i", "j"] if self.chance(0.5) else rng.sample(["t", "i", "j", "k", "m", "x", "d", "r"], 3)
        self.tame = self.chance(0.6)  # loops and branches leave alone what they read, so that claims can be proved

    def chance(self, p):
        return self.rng.random() < p

    def mistake(self):
        return self.chance(0.008)

    def one(self, *options):
        return self.rng.choice(options)

    def weighted(self, **weights):
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def some(self, items, most=None):
        return self.rng.sample(list(items), self.rng.randint(1, min(len(items), most or len(items))))

    def fresh(self):
        return s.Var(self.one(*self.pool))

    def bind(self, body):
        var = self.fresh()
        return s.Fn((var,), body(var))

    def parameter(self, role):
        if role not in self.roles:
            shape = {"u": lambda: (self.d,), "A": lambda: (self.d, self.d), "c": lambda: (self.parameter("K"),)}
            self.roles[role] = s.Var("", KINDS[role], shape.get(role, tuple)())
        return self.roles[role]

    def size(self, role):
        return self.parameter(role) if self.chance(0.65) else self.one(1, 2, 2, 3 if role == "N" else 2)

    # Tokens

    def tokens(self):
        self.d = self.parameter("n") if self.mistake() else self.size("d")
        classes = [("train", self.size("N"))]
        classes += [("val", self.one(self.size("V"), classes[0][1]))] * self.chance(0.25)
        classes += [("query", 1)] * self.chance(0.75)
        if self.chance(0.15):
            self.rng.shuffle(classes)
        shapes = [(), self.one((), (), (self.d,)), self.one((), (), (self.d,), (self.d,), (2, self.d))]
        shapes += [()] * self.chance(0.3)
        self.rng.shuffle(shapes)
        return s.Tokens(tuple(classes), tuple(self.slot(shape, [kind for kind, _ in classes]) for shape in shapes))

    def slot(self, shape, kinds):
        var, call = s.Var("", "slot", shape), ("Scalar", "Vector", "Rows")[len(shape)]
        bound = self.one(self.parameter("B"), 3) if self.chance(0.25) else None
        match self.weighted(data=8, shared=2, fixed=4, partly=3, constant=0 if shape else 3, position=not shape):
            case "data":
                return s.Slot(var, call, bound=bound)
            case "shared":
                return s.Slot(var, call, shared=True, bound=bound)
            case "fixed":
                return s.Slot(var, call, bound=bound, fixed=(("value", self.fixed(shape, bound)),))
            case "partly":
                fixed = tuple((kind, self.fixed(shape, bound)) for kind in self.some(kinds))
                return s.Slot(var, call, self.chance(0.15) and len(fixed) < len(kinds), bound, fixed)
            case "constant":
                fixed = [("value", 1)] if self.chance(0.6) else [(kind, self.one(0, 1, 2)) for kind in kinds]
                return s.Slot(var, "Constant", fixed=tuple(fixed))
        return s.Slot(var, "Position")

    def fixed(self, shape, bound):
        if len(shape) == 2 or (shape and bound == 3) or self.chance(0.4):
            return 0
        if shape:
            return ("ones", shape[0])
        if bound is None and self.chance(0.4):
            return self.bind(lambda i: self.one(("index", i), ("position", i), ("/", 1, ("position", i))))
        return self.one(1, 2, -2, HALF)

    def other_tokens(self, tokens):
        """Tokens with the same slots, perhaps in another order, and a class less or more."""
        classes, slots = list(tokens.classes), list(tokens.slots)
        if len(classes) > 1 and self.chance(0.7):
            classes.remove(self.one(*classes))
        elif self.chance(0.3):
            classes.append(("extra", 2))
        if self.chance(0.5):
            self.rng.shuffle(slots)
        call = ("Scalar", "Vector", "Rows")
        return s.Tokens(tuple(classes), tuple(s.Slot(slot.var, call[len(slot.var.shape)]) for slot in slots))

    # Actions

    def coefficient(self, place):
        match self.weighted(number=5, parameter=3, index=7 * bool(place.indices), named=0.8, total=0.3):
            case "number":
                return self.one(1, 1, -1, 2, -3, HALF)
            case "parameter":
                return self.parameter(self.one("eta", "eta", "a"))
            case "index":
                index, count = self.one(*place.indices)
                if count is self.roles.get("K") and self.chance(0.4):
                    return ("member", self.parameter("c"), ("-", index, 1) if self.chance(0.04) else index)
                other = self.one(*place.indices)[0]
                return self.one(index, index, ("-", index, 2), ("-", ("*", 2, index), other))
            case "named":
                inner, other = self.coefficient(place), self.coefficient(place)
                if self.chance(0.5):
                    return ("define", self.fresh(), inner)
                return ("call", self.fresh(), self.bind(lambda x: ("-", ("*", 2, x), other)), inner)
        return ("total", self.size("K"), self.bind(lambda k: ("*", k, self.coefficient(place))))

    def coordinate(self, length):
        return 2 if self.mistake() and not isinstance(length, int) else self.one(1, length)

    def reading(self, is_vector, place):
        slot = self.one(*place.reads)
        found = ("slot", s.HAND, slot)
        if len(slot.shape) == 2:
            found = ("item", found, self.one(1, 2))
        if not slot.shape:
            return ("vector", self.d, self.bind(lambda k: ("*", k, found))) if is_vector else found
        if is_vector:
            how = self.weighted(itself=6, A=1, u=1)
            return found if how == "itself" else ("@" if how == "A" else "*", self.parameter(how), found)
        match self.weighted(item=2, dot=2, total=1):
            case "item":
                return ("item", found, self.coordinate(self.d))
            case "dot":
                return ("dot", self.parameter("u"), found)
        return ("total", self.d, self.bind(lambda k: ("*", k, ("item", found, k))))

    def action(self, is_vector, place, scaled=0.4):
        found = self.reading(is_vector, place)
        if self.chance(scaled):
            found = ("*", self.coefficient(place), found)
        if self.chance(0.12):
            found = (self.one("+", "-"), found, ("*", 7, self.reading(is_vector, place)))  # which never cancels
        if self.chance(0.03):
            found = self.one(("define", self.fresh(), found), ("call", self.fresh(), self.bind(lambda x: x), found))
        return found

    def targets(self, place):
        """(target, whether it takes a vector), for different slots."""
        for slot in self.some(place.writes, self.one(1, 1, 2)):
            whole = ("slot", s.HAND, slot)
            if len(slot.shape) == 2 or (slot.shape and self.chance(0.15)):
                yield ("item", whole, self.coordinate(slot.shape[0])), len(slot.shape) == 2
            else:
                yield whole, bool(slot.shape)

    # Layers

    def head(self, place, depth=0):
        if depth < 2 and self.chance(0.35 if depth else 0.2):
            count = self.parameter("n") if self.chance(0.1) else self.size("K")
            inner = self.bind(lambda m: self.head(place._replace(indices=(*place.indices, (m, count))), depth + 1))
            return s.Heads(count, inner)
        # One part for each of some slots, so that a query never has more rows than a token.
        slots = self.some(place.reads, self.one(1, 1, 2))
        query = tuple(self.action(bool(slot.shape), place) for slot in slots)
        value = tuple((target, self.action(is_vector, place, 0.8)) for target, is_vector in self.targets(place))
        if self.chance(0.2) and all(len(slot.shape) < 2 for slot in slots):
            return s.Head(query, tuple(("slot", s.HAND, slot) for slot in slots), value, merged=True)
        return s.Head(query, tuple(self.action(bool(slot.shape), place, 0.15) for slot in slots), value)

    def classes(self, tokens):
        kinds = s.class_names(tokens)
        if self.mistake() and tokens.classes[0][1] != 1:
            return ("prefix", ("all", "H"), ("token", "H", kinds[0], 1))
        return ("all", "H") if self.chance(0.2) else union(self.some(kinds))

    def mask(self, tokens):
        kinds = s.class_names(tokens)
        match self.weighted(causal=2, classes=3, by_class=2):
            case "causal":
                return "causal"
            case "classes":
                return self.classes(tokens)
        keys = self.some(kinds)
        keys = self.one([union([kind]) for kind in keys], [union([kind]) for kind in keys], [union(keys)])
        if len(kinds) > 1 and self.chance(0.1):
            keys = [("all", "H"), *[union(kinds[:1])] * self.chance(0.3)]
        return ("dict", *((key, self.classes(tokens)) for key in keys))

    def settings(self, place):
        tokens = self.other_tokens(place.tokens) if self.chance(0.2) else place.tokens
        by_position = self.bind(lambda i: ("+", i, self.one(1, *(index for index, _ in place.indices))))
        normaliser = self.one("tokens", "tokens", None, None, "position", place.tokens.classes[0][1], by_position)
        masks = tuple(self.mask(tokens) for _ in range(self.one(0, 0, 1, 1, 1, 2)))
        return tokens, s.Settings(self.one("relu", "linear"), normaliser, masks)

    def attention(self, place):
        tokens, settings = place.settings or self.settings(place)
        return s.Attention(tokens, settings, tuple(self.head(place) for _ in range(self.one(1, 1, 1, 2))))

    def unit(self, is_vector, place):
        """Each has a prime factor of its own, so that two units are the same only where their text is."""
        factor = Fraction(next(self.primes), self.one(4, -4))
        inner = ("*", factor, self.action(is_vector, place, 0.3))
        return ("unit", ("-", inner, self.coefficient(place)) if self.chance(0.5) else inner)

    def units(self, is_vector, place, made):
        again = [term for kind, term in made if kind == is_vector]
        if again and self.chance(0.5):
            return s.substitute(self.one(*again), {})
        if self.chance(0.2):
            count = self.size("K")

            def body(m):
                inner = place._replace(indices=(*place.indices[-1:], (m, count)))
                return ("*", self.coefficient(inner), self.unit(is_vector, inner))

            term = ("total", count, self.bind(body))
        else:
            term = self.unit(is_vector, place)
            term = ("define", self.fresh(), term) if self.chance(0.03) else term
        made.append((is_vector, term))
        return term

    def mlp(self, place):
        made, adds = [], []
        for target, is_vector in self.targets(place):
            terms = [self.units(is_vector, place, made) for _ in range(self.one(1, 1, 1, 2))]
            terms = [("*", self.coefficient(place), term) if self.chance(0.6) else term for term in terms]
            adds.append((target, summed(terms + [self.coefficient(place)] * self.chance(0.25))))
        return s.MLP(self.other_tokens(place.tokens) if self.chance(0.1) else place.tokens, tuple(adds))

    def layer(self, place):
        match self.weighted(attention=5, mlp=4, both=1.2):
            case "attention":
                return self.attention(place)
            case "mlp":
                return self.mlp(place)
        attention, mlp = self.attention(place), self.mlp(place)
        return s.Layer(*self.one((attention, mlp), (attention, None), (None, mlp)))

    # Depth

    def apart(self, place):
        if not self.tame or not set(place.reads) & set(place.writes):
            return place
        writes = tuple(self.some(place.writes, max(len(place.reads) - 1, 1)))
        return place._replace(reads=tuple(slot for slot in place.reads if slot not in writes), writes=writes)

    def repeat(self, place, depth):
        role = self.one("L", "L", "K", "n")
        times = self.size(role) if not place.indices or self.chance(0.7) else self.one(*place.indices)[0]

        def inside(place, t):
            return place._replace(indices=(*place.indices, (("+", t, 1), times)))

        scalars = [slot for slot in place.writes if not slot.shape and slot in place.reads]
        if scalars and self.chance(0.12):  # a recurrence, which only a sequence can state
            own = (self.one(*scalars),)
            return s.Repeat(times, self.bind(lambda t: self.mlp(inside(place._replace(reads=own, writes=own), t))))
        place = self.apart(place)
        body = self.one(self.repeat, self.parallel) if depth > 0 and self.chance(0.3) else self.part
        return s.Repeat(times, self.bind(lambda t: body(inside(place, t), depth - 1)))

    def lent(self, place, depth, measured=False):
        tokens, at = place.tokens, []
        instance = measured or self.chance(0.1 if place.settings else 0.65)
        if instance and not place.settings and self.chance(0.15):
            (kind, count), *rest = tokens.classes
            if count is not self.roles.get("own") and count != 1:
                at.append((self.parameter("own"), count))
                tokens = tokens._replace(classes=((kind, self.parameter("own")), *rest))
        elif not measured and self.mistake():
            tokens = tokens._replace(slots=tokens.slots[::-1])
        settings = place.settings
        if settings and any(s.mentions(settings[1], var) for var in s.walk(place.indices) if is_bound(var)):
            return self.layer(place)  # a result has no counter in scope
        network = self.part(place._replace(tokens=tokens, indices=()), depth - 1)
        for role in ("eta", "a", "L") if instance else ():
            if role in self.roles and s.mentions(s.plain(network), self.roles[role]) and self.chance(0.8):
                at.append((self.roles[role], self.replacement(role, place)))
        sizes = [s.Claim(name, self.one(1, 40)) for name in ("layers", "heads", "norm") if self.chance(0.15)]
        return s.Lent(network, tokens, tuple(at), sizes=tuple(sizes))

    def replacement(self, role, place):
        indices = [index for index, _ in place.indices]
        if role == "L":
            return HALF if self.chance(0.04) else self.one(0, 1, 2, self.parameter("n"), self.parameter("K"), *indices)
        eta, a = self.parameter("eta"), self.parameter("a")
        return self.one(2, -1, HALF, 0, a, a, eta, ("+", eta, 1), ("-", a, eta), *indices, *indices)

    def parallel(self, place, depth):
        place = self.apart(place)
        place = place._replace(settings=place.settings or self.settings(place))
        if self.chance(0.35):
            return s.Parallel(tuple(self.part(place, 0) for _ in range(self.one(2, 2, 3))))
        first = self.one(self.part, self.repeat)(place._replace(writes=place.writes[:1]), depth - 1)
        second = self.twin(first, place._replace(writes=place.writes[-1:]), {})
        if isinstance(second, s.Transformer) and second.parts[1:] and self.chance(0.4):
            second = s.Transformer(second.parts[:-1])
        return s.Parallel(self.one((first, second), (second, first)))

    def twin(self, part, place, counters):
        """Another network with layers and repeats in the same places."""
        match part:
            case None:
                return None
            case s.Attention():
                return self.attention(place)
            case s.MLP():
                return s.substitute(part, counters) if self.chance(0.3) else self.mlp(place)
            case s.Layer(attention, mlp):
                return s.Layer(self.twin(attention, place, counters), self.twin(mlp, place, counters))
            case s.Stated() | s.Lent():
                return self.twin(s.plain(part), place, counters)
            case s.Repeat(times, body):
                t, times = self.fresh(), s.substitute(times, counters)
                inside = place._replace(indices=(*place.indices, (("+", t, 1), times)))
                return s.Repeat(times, s.Fn((t,), self.twin(body.body, inside, counters | {body.params[0]: t})))
        return type(part)(tuple(self.twin(inner, place, counters) for inner in part.parts))

    def part(self, place, depth):
        deeper = max(depth, 0)
        match self.weighted(
            layer=4, stated=1.3, chain=1.5 * deeper, repeat=1.6 * deeper, parallel=0.6 * deeper, lent=deeper
        ):
            case "layer":
                return self.layer(place)
            case "stated":
                return s.Stated(self.layer(place))
            case "chain":
                return s.Transformer(tuple(self.part(place, depth - self.one(1, 2)) for _ in range(self.one(2, 2, 3))))
            case "repeat":
                return self.repeat(place, depth)
            case "parallel":
                return self.parallel(place, depth)
        return self.lent(place, depth)


def is_bound(node):
    return isinstance(node, s.Var) and node.kind == "bound"
