"""What a program means at one point: plain loops over rationals. Floats enter only the operator norms."""

import operator
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import syntax as s


class Undefined(Exception):
    pass


class TooLarge(Exception):
    """The numbers outgrow what is worth computing."""


class Token(NamedTuple):
    slots: dict
    kind: str = ""
    index: int = 0
    position: int = 0


def each(function, *values):
    """Coordinatewise, with a scalar standing for all coordinates. Vectors and matrices are tuples."""
    lengths = {len(value) for value in values if type(value) is tuple}
    if not lengths:
        return function(*values)
    (length,) = lengths
    return tuple(each(function, *(v[k] if type(v) is tuple else v for v in values)) for k in range(length))


def flat(value):
    return [x for part in value for x in flat(part)] if type(value) is tuple else [value]


def filled(shape, entry):
    return tuple(filled(shape[1:], entry) for _ in range(shape[0])) if shape else entry()


def dot(u, v):
    return sum(a * b for a, b in zip(flat(u), flat(v), strict=True))


def divide(a, b):
    if b == 0:
        raise Undefined("division by zero")
    return Fraction(a) / b


def pick(items, k):
    if k != int(k) or not 1 <= k <= len(items):
        raise Undefined(f"index {k} of {len(items)}")
    return items[int(k) - 1]


def relu(x):
    return max(x, 0)


COORDINATEWISE = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "abs": abs, "relu": relu}
WHOLE = {
    "<=": operator.le,
    "<": operator.lt,
    "equal": lambda a, b: all(flat(each(operator.eq, a, b))),
    "&": operator.and_,
    "implies": lambda p, q: q or not p,
    "indicator": int,
    "dot": dot,
    "square": lambda v: dot(v, v),
    "@": lambda matrix, v: tuple(dot(row, v) for row in matrix),
    "ones": lambda n: (1,) * int(n),
    "item": pick,
    "member": pick,
    "position": lambda token: token.position,
    "index": lambda token: token.index,
}
DOMAINS = {
    "sizes": lambda x: x >= 1 and x == int(x),
    "naturals": lambda x: x >= 0 and x == int(x),
    "positive": lambda x: x > 0,
}


def in_domain(parameter, x):
    return parameter.kind not in DOMAINS or DOMAINS[parameter.kind](x)


def call(function, env, *arguments):
    return value(function.body, env | dict(zip(function.params, arguments, strict=True)))


def value(node, env):
    """`env` holds the variables, the token at hand, and for each side a function that gives its tokens."""
    if type(node) is s.Var or node is s.HAND:
        return env[node]
    if type(node) is not tuple:
        return node
    name, *rest = node
    if name in COORDINATEWISE:
        return each(COORDINATEWISE[name], *(value(x, env) for x in rest))
    if name in WHOLE:
        return WHOLE[name](*(value(x, env) for x in rest))
    match node:
        case ("slot", token, slot):
            return value(token, env).slots[slot]
        case ("unit", inner):
            return env["unit"](inner, env) if "unit" in env else each(relu, value(inner, env))
        case ("define", _, inner):
            return value(inner, env)
        case ("call", _, function, argument):
            return call(function, env, value(argument, env))
        case ("sequence", _, start, step, turn):
            current = value(start, env)
            for t in range(int(value(turn, env))):
                current = call(step, env, t, current)
            return current
        case ("given", lent):
            return all(in_domain(parameter, value(x, env)) for parameter, x in lent.at)
        case ("all", side):
            return env[side]()
        case ("class", side, kind):
            return [token for token in env[side]() if token.kind == kind]
        case ("token", side, kind, k):
            return pick(value(("class", side, kind), env), value(k, env))
        case ("only", side, kind):
            return value(("token", side, kind, 1), env)
        case ("union", a, b):
            return list({token.position: token for token in value(a, env) + value(b, env)}.values())
        case ("prefix", tokens, last):
            end = value(last, env).position
            return [token for token in value(tokens, env) if token.position <= end]
        case (_, over, function):
            return gather(name, [call(function, env, member) for member in members(over, env)])
    raise NotImplementedError(node)


def members(over, env):
    found = value(over, env)
    return found if isinstance(found, list) else range(1, int(found) + 1)


def gather(name, terms):
    if name in ("vector", "stack"):
        return tuple(terms)
    if name == "forall":
        return all(terms)
    if name == "largest":
        if not terms:
            raise Undefined("the largest of nothing")
        return max(terms)
    total = 0
    for term in terms:
        total = each(operator.add, total, term)
    return total if name == "total" else each(divide, total, len(terms))


def at_token(content, env, token):
    env = env | {s.HAND: token}
    return call(content, env, token) if isinstance(content, s.Fn) else value(content, env)


def shape_of(var, env):
    return tuple(int(value(length, env)) for length in var.shape)


def prompt(tokens, point):
    """The input. A point holds each parameter, and the data under (slot, class), token by token."""
    found = []
    for kind, count in tokens.classes:
        for index in range(1, int(value(count, point)) + 1):
            token = Token({}, kind, index, len(found) + 1)
            for slot in tokens.slots:
                if slot.call == "Position":
                    held = token.position
                elif (fixed := s.fixed_value(slot, kind)) is not None:
                    zero = filled(shape_of(slot.var, point), int)
                    held = each(operator.add, zero, at_token(fixed, point, token))
                else:
                    held = point[slot.var, None] if slot.shared else point[slot.var, kind][index - 1]
                token.slots[slot.var] = held
            found.append(token)
    return found


# Depth: from a network's text to the list of its layers.


class Level(NamedTuple):
    bare: Any  # "attention" or "mlp" while it may still join a neighbour
    attentions: tuple  # (Attention, env)
    mlps: tuple


class Loop(NamedTuple):
    times: int
    turn: Any  # from the turn to its stages


def stages(part, env):
    match part:
        case s.Attention():
            return [Level("attention", ((part, env),), ())]
        case s.MLP():
            return [Level("mlp", (), ((part, env),))]
        case s.Layer(attention, mlp):
            return [Level(None, ((attention, env),) if attention else (), ((mlp, env),) if mlp else ())]
        case s.Stated(layer):
            return stages(layer, env)
        case s.Lent(network, _, at):
            return stages(network, env | {p: value(x, env) for p, x in at} | ({"instance": True} if at else {}))
        case s.Repeat(times, body):
            return [Loop(int(value(times, env)), lambda t: stages(body.body, env | {body.params[0]: t}))]
        case s.Parallel(parts):
            return side_by_side([stages(branch, env) for branch in parts])
    found = []
    for stage in (stage for inner in part.parts for stage in stages(inner, env)):
        if found and getattr(found[-1], "bare", None) == "attention" and getattr(stage, "bare", None) == "mlp":
            found[-1] = Level(None, found[-1].attentions, stage.mlps)
        else:
            found.append(stage)
    return found


def side_by_side(branches):
    return [merged([b[depth] for b in branches if depth < len(b)]) for depth in range(max(map(len, branches)))]


def merged(level):
    if isinstance(level[0], Loop):
        return Loop(level[0].times, lambda t: side_by_side([loop.turn(t) for loop in level]))
    bare = level[0].bare if all(stage.bare == level[0].bare for stage in level) else None
    return Level(bare, sum((stage.attentions for stage in level), ()), sum((stage.mlps for stage in level), ()))


def unrolled(found):
    for stage in found:
        if isinstance(stage, Level):
            yield stage
        else:
            for t in range(stage.times):
                yield from unrolled(stage.turn(t))


# One layer.


def heads_of(level):
    def expand(head, env):
        if isinstance(head, s.Head):
            return [(head, env)]
        (index,), member = head.member
        return [found for m in members(head.count, env) for found in expand(member, env | {index: m})]

    return [found for attention, env in level.attentions for head in attention.heads for found in expand(head, env)]


def named(tokens, kinds):
    """The classes among `kinds` that a set of whole classes names."""
    if tokens[0] == "union":
        return [kind for kind in kinds if kind in named(tokens[1], kinds) + named(tokens[2], kinds)]
    return [kind for kind in kinds if tokens[0] == "all" or kind == tokens[2]]


def sees(masks, kind, other):
    """Whether the masks, leaving "causal" aside, show class `other` to class `kind`."""
    for mask in masks:
        rules = () if mask == "causal" else mask[1:] if mask[0] == "dict" else [(("all", "H"), mask)]
        if any(named(key, [kind]) and not named(shown, [other]) for key, shown in rules):
            return False
    return True


def added(slots, writes, env, scale=1):
    slots = dict(slots)
    for target, action in writes:
        amount = each(operator.mul, scale, value(action, env))
        if target[0] == "slot":
            slots[target[2]] = each(operator.add, slots[target[2]], amount)
        else:
            slot, k = target[1][2], value(target[2], env)
            new = each(operator.add, pick(slots[slot], k), amount)
            slots[slot] = tuple(new if place == k else old for place, old in enumerate(slots[slot], 1))
    return slots


def attend(level, tokens):
    attention, outer = level.attentions[0]
    activation, normaliser, masks = attention.settings
    output = [i.slots for i in tokens]
    for head, env in heads_of(level):
        keys = [tuple(at_token(part, env, j) for part in head.key) for j in tokens]
        for place, i in enumerate(tokens):
            query = tuple(at_token(part, env, i) for part in head.query)
            if isinstance(normaliser, s.Fn):
                n = call(normaliser, outer, i.position)
            elif normaliser in ("tokens", "position", None):
                n = {"tokens": len(tokens), "position": i.position, None: 1}[normaliser]
            else:
                n = value(normaliser, outer)
            for j, key in zip(tokens, keys, strict=True):
                if sees(masks, i.kind, j.kind) and not ("causal" in masks and j.position > i.position):
                    score = relu(dot(query, key)) if activation == "relu" else dot(query, key)
                    output[place] = added(output[place], head.value, env | {s.HAND: j}, divide(score, n))
    return [i._replace(slots=slots) for i, slots in zip(tokens, output, strict=True)]


def mlp_adds(level, token, onto, unit=None):
    for mlp, env in level.mlps:
        onto = added(onto, mlp.adds, env | {s.HAND: token} | ({"unit": unit} if unit else {}))
    return onto


def forward(levels, tokens):
    for level in levels:
        if level.attentions:
            tokens = attend(level, tokens)
        tokens = [token._replace(slots=mlp_adds(level, token, token.slots)) for token in tokens]
        if any(x.denominator >> 3000 or abs(x.numerator) >> 3000 for token in tokens for x in column(token.slots)):
            raise TooLarge
    return tokens


# Sizes. A matrix is found by applying its action to each basis vector.


def column(slots):
    return flat(tuple(slots.values()))


def operator_norm(columns):
    matrix = np.array(columns, dtype=float)
    return float(np.linalg.norm(matrix, 2)) if matrix.size else 0.0


def as_written(node, env):
    """What tells hidden units apart: their text, with each index and counter at its value."""
    if isinstance(node, s.Var):
        return env.get(node, "inner") if node.kind == "bound" else node
    return tuple(as_written(child, env) for child in node) if isinstance(node, tuple) else node


def probe_mlp(level, token, zero, active=None):
    """Each unit's input at this token; and what is added when the unit `active` gives 1, and all others 0."""
    inputs = {}

    def unit(inner, env):
        text, found = as_written(s.plain(inner), env), value(inner, env)
        inputs.update({(text, k): x for k, x in enumerate(flat(found))})
        outputs = tuple(int((text, k) == active) for k in range(len(flat(found))))
        return outputs if type(found) is tuple else outputs[0]

    return inputs, column(mlp_adds(level, token, zero, unit))


def layer_norm(level, zero, basis):
    scores, norm = [0.0], 0.0
    for head, env in heads_of(level):
        for parts in (head.query,) if head.merged else (head.query, head.key):
            scores.append(operator_norm([flat(tuple(at_token(part, env, e) for part in parts)) for e in basis]))
        norm += operator_norm([column(added(zero, head.value, env | {s.HAND: e})) for e in basis])
    if level.mlps:
        b1, b2 = probe_mlp(level, Token(zero), zero)
        w1 = [[x - b1[unit] for unit, x in probe_mlp(level, e, zero)[0].items()] for e in basis]
        w2 = [[x - b for x, b in zip(probe_mlp(level, Token(zero), zero, unit)[1], b2, strict=True)] for unit in b1]
        norm += sum(map(operator_norm, (w1, w2, [list(b1.values())], [b2])))
    return max(scores) + norm


class Reading:
    """A network on its tokens, at one point."""

    def __init__(self, tokens, network, point):
        self.tokens, self.network, self.point = tokens, network, point
        self.input = prompt(tokens, point)
        self.env = point | {"H": lambda: self.input, "out": lambda: self.output}
        self.zero = {slot.var: filled(shape_of(slot.var, point), int) for slot in tokens.slots}
        self.dimension = len(column(self.zero))

    @cached_property
    def levels(self):
        return list(unrolled(stages(self.network, self.point)))

    @cached_property
    def output(self):
        _ = self.norm  # a weight must be defined even where a mask hides every token from it
        return forward(self.levels, self.input)

    @property
    def layers(self):
        return len(self.levels)

    @property
    def heads(self):
        return max((len(heads_of(level)) for level in self.levels), default=0)

    @cached_property
    def width(self):
        return max((len(probe_mlp(level, Token(self.zero), self.zero)[0]) for level in self.levels), default=0)

    @cached_property
    def norm(self):
        basis = []
        for row in range(self.dimension):
            entries = (int(k == row) for k in range(self.dimension))
            basis.append(Token({slot: filled(shape_of(slot, self.point), entries.__next__) for slot in self.zero}))
        return max((layer_norm(level, self.zero, basis) for level in self.levels), default=0.0)

    def admits(self, program):
        for slot in self.tokens.slots:
            for token in self.input if slot.bound is not None else ():
                held = token.slots[slot.var]
                if any(dot(v, v) > value(slot.bound, self.env) ** 2 for v in (held if slot.call == "Rows" else [held])):
                    return False
        domains = all(in_domain(parameter, self.point[parameter]) for parameter in program.parameters)
        return domains and all(value(formula, self.env) for formula in program.given)

    def maps(self, entries):
        holds = True
        for before, after in zip(self.input, self.output, strict=True):
            expected = dict(before.slots)
            for slot, key, content in entries:
                if key is None or named(key, [before.kind]):
                    expected[slot] = at_token(content, self.env, before)
            holds &= all(WHOLE["equal"](expected[slot], held) for slot, held in after.slots.items())
        return holds

    def truth(self, claim):
        """True, False or "undefined"; or None for a norm that floats cannot tell from its bound."""
        try:
            if claim.name == "map":
                return self.maps(claim.content)
            if claim.name not in s.SIZES:
                return value(claim.content, self.env)
            size, bound = getattr(self, claim.name), value(claim.content, self.env)
        except Undefined:
            return "undefined"
        if claim.name == "norm" and abs(size - bound) <= 1e-12 * size:
            return None
        return size == bound if claim.exactly else size <= bound
