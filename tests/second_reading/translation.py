"""A program as the text of a theorem file. The text that is run is the text that is printed."""

import re
from fractions import Fraction

from . import syntax as s

INFIX = ("+", "-", "*", "@", "<=", "<", "&")
RESULT = "Theorem"  # written apart from its bracket, or the pytest plugin would take this file for a theorem file


class Translation:
    """The file binds `runs`, `claims`, `facts` and `measured`. With `distinct`, no two things share a name."""

    def __init__(self, program, distinct=False):
        self.distinct, self.numbers, self.hoisted = distinct, {}, {}
        self.lines = []
        for parameter in program.parameters:
            shape = "".join(f", {self.term(length)}" for length in parameter.shape)
            self.lines.append(f'{self.term(parameter)} = {parameter.kind}("{self.name(parameter)}"{shape})')
        H = self.tokens(program.on)
        self.lines.append(f"network = {self.part(program.network, H)}")
        self.lines.append(f"given = [{', '.join(self.term(formula, H) for formula in program.given)}]")
        # `build` takes only the parameters that a result mentions.
        every = " + ".join(["term(0)", *map(self.mention, program.parameters)])
        self.lines.append(f'mentions = {{"mentions": equal({every}, {every})}}')
        self.lines.append(f'runs = {RESULT}("runs", network, on={H}, given=given, claims=mentions)')
        for name, claims, network in (("claims", program.claims, "network, "), ("facts", program.facts, "")):
            if claims:
                self.lines.append(
                    f'{name} = {RESULT}("{name}", {network}on={H}, given=given, {self.claims(claims, H)})'
                )
        if program.instance:
            suffix = "" if program.instance.at else ".at()"
            self.lines.append(f"measured = {self.part(program.instance, H)}{suffix}.sizes")
        self.body = "\n".join(self.lines) + "\n"
        self.text = f"from attnproof import *\n\n{self.body}"

    def mention(self, parameter):
        if not parameter.shape:
            return self.term(parameter)
        return f"{self.term(parameter)}(1)" if parameter.kind == "family" else f"norm({self.term(parameter)})"

    def number(self, var):
        return self.numbers.setdefault(var, len(self.numbers) + 1)

    def name(self, var):
        return f"v{self.number(var)}" if self.distinct else var.name

    def function(self, function, body):
        """The product reads a bound name from the lambda. An inner lambda keeps Python's own scoping out of it."""
        own = [self.term(p) for p in function.params]
        names = [self.name(p) for p in function.params]
        if len(set(names)) < len(names):
            names[-1] += "1"
        if any(re.search(rf"lambda (\w+, )?{name}\b", body) for name in names):
            return f"(lambda {', '.join(names)}: (lambda {', '.join(own)}: {body})({', '.join(names)}))"
        for identifier, name in zip(own, names, strict=True):
            body = re.sub(rf"\b{identifier}\b", name, body)
        return f"(lambda {', '.join(names)}: {body})"

    def hoist(self, node, prefix, write):
        if node not in self.hoisted:
            self.hoisted[node] = name = f"{prefix}{len(self.hoisted) or ''}"
            self.lines.append(f"{name} = {write(name)}")
        return self.hoisted[node]

    def term(self, node, H=None):
        def text(child):
            return self.term(child, H)

        def side(name):
            return H if name == "H" else name

        match node:
            case s.Var():
                return f"{self.name(node)}__{self.number(node)}"
            case int():
                return str(node) if node >= 0 else f"({node})"
            case Fraction():
                return f"(term({node.numerator}) / {node.denominator})"
            case s.Fn():
                return self.function(node, text(node.body))
            case ("hand",):
                return H
            case (name, a, b) if name in INFIX:
                return (
                    f"({text(a)} {name} {text(b)})"
                    if name not in ("<=", "<")
                    else f"(term({text(a)}) {name} {text(b)})"
                )
            case ("/", a, b):
                return f"(term({text(a)}) / {text(b)})"
            case ("unit", inner):
                return f"relu({text(inner)})"
            case ("square", inner):
                return f"(norm({text(inner)}) ** 2)"
            case ("item", whole, k):
                return f"{text(whole)}[{text(k)}]"
            case ("member", family, k):
                return f"{text(family)}({text(k)})"
            case ("slot", token, slot):
                return f"{text(token)}.{self.name(slot)}"
            case ("position" | "index" as name, token):
                return f"{text(token)}.{name}"
            case ("define", name, inner):
                return f'define("{self.name(name)}", {text(inner)})'
            case ("call", name, function, argument):
                return f'define("{self.name(name)}", {text(function)})({text(argument)})'
            case ("sequence", name, start, step, turn):
                return f'sequence("{self.name(name)}", {text(start)}, {text(step)})({text(turn)})'
            case ("given", lent):
                return f"conjunction({self.conjunction(lent, H)})"
            case ("all", name):
                return f"{side(name)}.all"
            case ("class" | "only", name, kind):
                return f"{side(name)}.{kind}"
            case ("token", name, kind, k):
                return f"{side(name)}.{kind}[{text(k)}]"
            case ("union", a, b):
                return f"({text(a)} | {text(b)})"
            case ("prefix", tokens, last):
                return f"{H if tokens == ('all', 'H') else text(tokens)}.up_to({text(last)})"
        return f"{node[0]}({', '.join(map(text, node[1:]))})"

    def conjunction(self, lent, H):
        if "conjunction" not in self.hoisted:
            self.hoisted["conjunction"] = None
            self.lines[:0] = ["from functools import reduce"]
            self.lines.append("conjunction = lambda given: reduce(lambda p, q: p & q, given.values(), equal(0, 0))")
        return f"{self.part(lent, H)}.given"

    def slot(self, slot):
        arguments = [self.term(length) for length in slot.var.shape]
        if slot.shared:
            arguments.append("shared=True")
        if slot.bound is not None:
            arguments.append(f"{'norm_at_most' if slot.var.shape else 'at_most'}={self.term(slot.bound)}")
        arguments += [f"{kind}={self.term(content)}" for kind, content in slot.fixed]
        return f"{self.name(slot.var)}={slot.call}({', '.join(arguments)})"

    def tokens(self, tokens):
        fields = [f"{kind}={self.term(count)}" for kind, count in tokens.classes]
        return self.hoist(tokens, "H", lambda _: f"Tokens({', '.join([*fields, *map(self.slot, tokens.slots)])})")

    def pairs(self, pairs, H):
        return "{" + ", ".join(f"{self.term(key, H)}: {self.term(content, H)}" for key, content in pairs) + "}"

    def entries(self, entries, H):
        found = []
        for slot in dict.fromkeys(entry.slot for entry in entries):
            own = [(entry.key, entry.value) for entry in entries if entry.slot is slot]
            content = self.term(own[0][1], H) if own[0][0] is None else self.pairs(own, H)
            found.append(f"{H}.{self.name(slot)}: {content}")
        return "{" + ", ".join(found) + "}"

    def head(self, head, H):
        if isinstance(head, s.Heads):
            return f"heads({self.term(head.count)}, {self.function(head.member, self.head(head.member.body, H))})"
        if head.merged:
            score = f"key_query={self.pairs(zip(head.key, head.query, strict=True), H)}"
        else:
            query, key = (", ".join(self.term(part, H) for part in parts) for parts in (head.query, head.key))
            score = f"query=[{query}], key=[{key}]"
        return f"Head({score}, value={self.pairs(head.value, H)})"

    def mask(self, mask, H):
        if mask == "causal":
            return '"causal"'
        return self.pairs(mask[1:], H) if mask[0] == "dict" else self.term(mask, H)

    def part(self, part, H):
        match part:
            case None:
                return "None"
            case s.Attention(tokens, (activation, normaliser, masks), heads):
                G = self.tokens(tokens)
                by = repr(normaliser) if normaliser in ("tokens", "position", None) else self.term(normaliser)
                shown = [self.mask(mask, G) for mask in masks]
                mask = "None" if not shown else shown[0] if len(shown) == 1 else f"[{', '.join(shown)}]"
                members = ", ".join(self.head(head, G) for head in heads)
                return f'Attention({members}, activation="{activation}", normaliser={by}, mask={mask})'
            case s.MLP(tokens, adds):
                return f"MLP({self.pairs(adds, self.tokens(tokens))})"
            case s.Layer(attention, mlp):
                return f"Layer({self.part(attention, H)}, {self.part(mlp, H)})"
            case s.Stated(layer, entries):
                return f"Stated({self.part(layer, H)}, {self.entries(entries, H)})"
            case s.Repeat(times, body, slots):
                inner = self.part(body.body, H)
                inner = self.function(body, inner) if s.mentions(body.body, *body.params) else inner
                return f"Repeat({inner}, {self.term(times)}, slots={self.function(slots, self.entries(slots.body, H))})"
            case s.Lent(network, on, at, maps, sizes):
                G = self.tokens(on)
                claims = self.claims((s.Claim("map", maps), *sizes), G)

                def write(name):
                    return f'{RESULT}("{name}", {self.part(network, G)}, on={G}, {claims})'

                result = self.hoist(part._replace(at=()), "lent", write)
                values = ", ".join(f"{self.name(parameter)}={self.term(x)}" for parameter, x in at)
                return f"{result}.at({values})" if at else result
        return f"{type(part).__name__}({', '.join(self.part(inner, H) for inner in part.parts)})"

    def claims(self, claims, H):
        arguments, formulas = [], []
        for name, content, exactly in claims:
            if name == "map":
                arguments.append(f"maps={self.entries(content, H)}")
            elif name in s.SIZES:
                arguments.append(f"{name}=exactly({self.term(content)})" if exactly else f"{name}={self.term(content)}")
            else:
                formula = self.term(content, H)
                formulas.append(f'"{name}": {"lambda out: " if "out." in formula else ""}{formula}')
        return ", ".join(arguments + [f"claims={{{', '.join(formulas)}}}"] * bool(formulas))
