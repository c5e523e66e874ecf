"""The only reasons for which a program is refused. Each is read off its text, at no point in particular."""

from fractions import Fraction

from . import syntax as s
from .interpreter import Loop, named, sees, stages


def sides(tokens):
    if tokens[0] in ("union", "prefix"):
        return sides(tokens[1]) | (sides(tokens[2]) if tokens[0] == "union" else set())
    return {tokens[1]}


def key_faults(keys, kinds):
    if any(s.op(node) == "prefix" for node in s.walk(tuple(keys))):
        yield "a key is not whole classes"
    elif len(listed := [kind for key in keys for kind in named(key, kinds)]) > len(set(listed)):
        yield "keys overlap"


def is_instance(stage):
    return not isinstance(stage, Loop) and any("instance" in env for _, env in stage.attentions + stage.mlps)


def instance_beside_another(branches):
    for depth in range(max(map(len, branches))):
        level = [branch[depth] for branch in branches if depth < len(branch)]
        if len(level) > 1 and any(map(is_instance, level)):
            return True
        if isinstance(level[0], Loop) and instance_beside_another([loop.turn(0) for loop in level]):
            return True
    return False


def slots_of(tokens):
    return [slot.var for slot in tokens.slots]


def in_context(node, tokens):
    """Each part of a program, with the tokens that it runs on."""
    if isinstance(node, tuple):
        yield node, tokens
        for child in node:
            yield from in_context(child, node.on if isinstance(node, s.Lent) else tokens)


def faults_of(node, tokens):
    kinds = s.class_names(tokens)
    match node:
        case s.Attention(_, settings):
            for mask in settings.masks:
                if s.op(mask) == "dict":
                    yield from key_faults([key for key, _ in mask[1:]], kinds)
                if any(s.op(part) == "prefix" for part in s.walk(mask)):
                    yield "a mask is not whole classes"
                if any(s.op(part) == "class" and part[2] not in kinds for part in s.walk(mask)):
                    yield "a mask names a class that the tokens lack"
        case s.Lent(_, on, at):
            if (s.substitute(on.classes, dict(at)), slots_of(on)) != (tokens.classes, slots_of(tokens)):
                yield "a result is lent to other classes or slots"
            if any(p.kind in ("sizes", "naturals") and isinstance(x, Fraction) for p, x in at):
                yield "a fraction for an integer"
        case s.Parallel(parts):
            env = {var: 1 for var in s.walk(node) if isinstance(var, s.Var)}
            if instance_beside_another([stages(part, env) for part in parts]):
                yield "an instance beside another layer"
        case s.Slot(var):
            if any(getattr(length, "kind", None) == "naturals" for length in var.shape):
                yield "a slot may be empty"
        case (s.Entry(), *_):
            for slot in {entry.slot for entry in node}:
                yield from key_faults([entry.key for entry in node if entry.slot is slot and entry.key], kinds)
        case ("union", _, _) if len(sides(node)) > 1:
            yield "a union of input and output tokens"
        case ("token", _, _, int(k)) if k < 1:
            yield "an index below 1"


def reasons(program, distinct=False):
    found = {fault for node, tokens in in_context(program, program.on) for fault in faults_of(node, tokens)}
    names = [slot.name + suffix for slot, _, suffix in s.data_of(program.on)] + [p.name for p in program.parameters]
    if len(set(names)) < len(names) and not distinct:
        found.add("two symbols with one name")
    return sorted(found)


def stated_slots(part):
    repeats = [node for node in s.walk(part) if isinstance(node, s.Repeat)]
    return {entry.slot for repeat in repeats for entry in repeat.slots.body}


def excuses(program, message):
    """Refusals that are allowed but not demanded, since they depend on how much the product sees by form alone."""
    found = []
    for node in s.walk(program):
        if s.op(node) == "largest" and "no tokens" in message and any(s.op(x) == "prefix" for x in s.walk(node[1])):
            found.append("largest over no tokens")
        if isinstance(node, s.Attention) and "here nothing" in message:
            kinds = s.class_names(node.written_for)
            found += ["masks that show nothing"] * (
                not any(sees(node.settings.masks, a, b) for a in kinds for b in kinds)
            )
        if isinstance(node, s.Parallel) and "different slots" in message:
            slots = [slot for part in node.parts for slot in stated_slots(part)]
            found += ["repeats side by side state one slot"] * (len(set(slots)) < len(slots))
    return found
