"""Writes down what the slots hold, for `Stated`, `slots=` and `maps`.

These are guesses: a repeat or a parallel whose parts read what they write gets a wrong one. The interpreter alone says
which claims are true. A state maps (slot, class) to an expression in the token ME, and is None once it grows too long.
"""

from functools import reduce

from . import syntax as s
from .interpreter import sees

ME = s.Var("i")
LONGEST = 200  # nodes; the checks of longer maps take most of the time


def held(state, slot, kind, token=ME):
    return s.substitute(state[slot, kind], {ME: token}) if (slot, kind) in state else ("slot", token, slot)


def summed(terms):
    terms = list(terms)
    return reduce(lambda a, b: ("+", a, b), terms) if terms else 0


def union(kinds):
    return reduce(lambda a, b: ("union", a, b), [("class", "H", kind) for kind in kinds])


def slot_of(target):
    return target[2] if target[0] == "slot" else target[1][2]


class Annotator:
    def __init__(self, tokens, fresh):
        self.tokens, self.fresh, self.kinds = tokens, fresh, s.class_names(tokens)

    def groups(self, label, kinds=None):
        """The classes, with those together that have equal labels."""
        found = {}
        for kind in self.kinds if kinds is None else kinds:
            found.setdefault(label(kind), []).append(kind)
        return list(found.values())

    def alike(self, state, kind):
        return tuple(id(state.get((slot.var, kind))) for slot in self.tokens.slots)

    def entries(self, state):
        found = []
        for slot, *_ in self.tokens.slots:
            for kinds in self.groups(lambda kind, slot=slot: id((state or {}).get((slot, kind)))):
                if state and (slot, kinds[0]) in state:
                    key = None if kinds == self.kinds else union(kinds)
                    found.append(s.Entry(slot, key, self.of_token(state[slot, kinds[0]])))
        return tuple(found)

    def map(self, state):
        """A result lends only a map that says something."""
        slot = self.tokens.slots[0].var
        return self.entries(state) or (s.Entry(slot, None, ("slot", s.HAND, slot)),)

    def of_token(self, content):
        if any(s.op(node) in ("prefix", "position", "sequence") for node in s.walk(content)):
            token = self.fresh()
            return s.Fn((token,), s.substitute(content, {ME: token}))
        return s.substitute(content, {ME: s.HAND})

    def read(self, action, state, kind, token):
        return s.substitute(action, {}, lambda slot: held(state, slot, kind, token))

    def spread(self, target, amount):
        if target[0] == "slot":
            return amount
        shape, k = slot_of(target).shape, self.fresh()
        body = ("*", ("indicator", ("equal", k, target[2])), amount)
        return ("vector" if len(shape) == 1 else "stack", shape[0], s.Fn((k,), body))

    def head_adds(self, head, settings, state, kind):
        if isinstance(head, s.Heads):
            m = self.fresh()
            inner = self.head_adds(s.apply(head.member, m), settings, state, kind)
            return [(slot, ("total", head.count, s.Fn((m,), amount))) for slot, amount in inner]
        activation, normaliser, masks = settings
        if isinstance(normaliser, s.Fn):
            n = s.apply(normaliser, ("position", ME))
        else:
            everyone = summed(count for _, count in self.tokens.classes)
            n = {"tokens": everyone, "position": ("position", ME), None: 1}.get(normaliser, normaliser)
        found = []
        visible = [other for other in self.kinds if sees(masks, kind, other)]
        for others in self.groups(lambda other: self.alike(state, other), visible):
            over, j = ("all", "H") if others == self.kinds else union(others), self.fresh()
            over = ("prefix", over, ME) if "causal" in masks else over
            score = summed(
                ("dot" if is_vector else "*", self.read(q, state, kind, ME), self.read(k, state, others[0], j))
                for q, k, is_vector in zip(head.query, head.key, map(has_length, head.key), strict=True)
            )
            score = ("relu", score) if activation == "relu" else score
            for target, action in head.value:
                term = ("*", score, self.read(action, state, others[0], j))
                found.append((slot_of(target), self.spread(target, ("/", ("total", over, s.Fn((j,), term)), n))))
        return found

    def layer(self, part, state):
        masks = part.settings.masks if isinstance(part, s.Attention) else ()
        new = dict(state)
        for kinds in self.groups(lambda k: (self.alike(state, k), *(sees(masks, k, other) for other in self.kinds))):
            if isinstance(part, s.MLP):
                adds = [(slot_of(t), self.spread(t, self.read(x, state, kinds[0], ME))) for t, x in part.adds]
            else:
                adds = [add for head in part.heads for add in self.head_adds(head, part.settings, state, kinds[0])]
            for slot, amount in adds:
                content = ("+", new.get((slot, kinds[0]), ("slot", ME, slot)), amount)
                new.update({(slot, kind): content for kind in kinds})
        return new

    def changed(self, state, new, combine):
        """`state`, with `combine(old, new, slot, class)` wherever `new` differs; equal classes stay equal."""
        result, made = dict(state), {}
        for (slot, kind), content in new.items():
            old = state.get((slot, kind))
            if content is not old:
                if (key := (id(old), id(content))) not in made:
                    made[key] = combine(old or ("slot", ME, slot), content, slot, kind)
                result[slot, kind] = made[key]
        return result

    def turns(self, part, state):
        """A function from t to the state after t turns."""
        turn = self.fresh()
        body = s.plain(s.apply(part.body, turn))
        once = self.run(body, state)[1]
        if once is None:
            return lambda t: None
        written = {slot for (slot, kind), content in once.items() if content is not state.get((slot, kind))}
        units = [node for node in s.walk(body) if s.op(node) == "unit"]
        attends = any(isinstance(node, s.Attention) for node in s.walk(body))
        if len(written) == 1 and not attends and s.mentions(tuple(units), *written):
            w, name = self.fresh(), self.fresh()
            step = self.run(body, state | {(*written, kind): w for kind in self.kinds})[1]

            def content(t, old, _, slot, kind):
                return s.substitute(("sequence", name, old, s.Fn((turn, w), step[slot, kind]), t), {})

        else:

            def content(t, old, new, *_):
                if not s.mentions(new, turn):
                    return ("+", old, ("*", t, gain(old, new)))
                k = self.fresh()
                return ("+", old, ("total", t, s.Fn((k,), s.substitute(gain(old, new), {turn: ("-", k, 1)}))))

        return lambda t: self.changed(state, once, lambda *rest: content(t, *rest))

    def run(self, part, state):
        """The part with its annotations filled in, and the state after it."""
        part, state = self.step(part, state)
        distinct = {id(content): content for content in (state or {}).values()}
        return part, None if sum(1 for _ in s.walk(tuple(distinct.values()))) > LONGEST else state

    def step(self, part, state):
        match part:
            case None:
                return None, state
            case s.Attention() | s.MLP():
                return part, None if state is None else self.layer(part, state)
            case s.Layer(attention, mlp):
                return part, self.run(mlp, self.run(attention, state)[1])[1]
            case s.Stated(layer):
                state = self.run(layer, state)[1]
                return s.Stated(layer, self.entries(state)), state
            case s.Lent(network, on):
                inner = Annotator(on, self.fresh)
                network, own = inner.run(network, None if state is None else {})
                return part._replace(network=network, maps=inner.map(own)), self.run(s.plain(part), state)[1]
            case s.Repeat(times, body):
                after = (lambda t: None) if state is None else self.turns(part, state)
                t = self.fresh()
                body = s.Fn(body.params, self.run(body.body, after(*body.params))[0])
                return s.Repeat(times, body, s.Fn((t,), self.entries(after(t)))), after(times)
        parts, current = [], state
        for inner in part.parts:
            # Branches that leave each other alone do what they would do in turn.
            if isinstance(part, s.Parallel):
                parts.append(self.run(inner, state)[0])
                current = self.run(s.plain(inner), current)[1]
            else:
                inner, current = self.run(inner, current)
                parts.append(inner)
        return type(part)(tuple(parts)), current


def gain(old, new):
    """new - old, where `new` was made by adding to `old`."""
    if s.op(new) != "+":
        return ("-", new, old)
    return new[2] if new[1] == old else ("+", gain(old, new[1]), new[2])


def has_length(action):
    """Whether an action gives a vector."""
    match action:
        case ("slot", _, slot):
            return bool(slot.shape)
        case ("item", ("slot", _, slot), _):
            return len(slot.shape) == 2
        case ("+" | "-" | "*", a, b):
            return has_length(a) or has_length(b)
        case ("define", _, inner) | ("call", _, _, inner):
            return has_length(inner)
    return s.op(action) in ("@", "vector")
