"""Results as their authors state them. A result holds no verdict and no derived value."""

from __future__ import annotations

import copy
import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import starmap
from types import EllipsisType, FunctionType
from typing import Any, ClassVar, NamedTuple, Self, cast

from ..kernel.errors import InputError
from ..kernel.logic.substitution import expand, substitute, with_args
from ..kernel.logic.terms import (
    Domain,
    Lambda,
    Operand,
    Symbol,
    Term,
    conjunction,
    equal,
    free_symbols,
    new_mark,
    subterms,
    term,
    variable,
)
from ..kernel.networks.blocks import Matrix
from ..kernel.networks.layout import State
from ..kernel.networks.measures import SIZES
from ..kernel.networks.network import Network, weight_terms
from ..kernel.networks.outline import for_each_token
from ..kernel.rules import Premise
from ..kernel.verdicts import Problem, is_output, is_size
from ..networks.actions import Action, linear
from ..networks.construction import Alter, Construction, assemble
from ..networks.instances import Hypothesis, Instance, distinctly_named
from ..networks.joining import Site, flattened
from ..networks.long_outlines import allow_nesting
from ..networks.tokens import Datum, Output, Tokens, placeholder
from ..run import current
from ..syntax.language import Function, as_formula, bind, extents, parameter_names, symbol_of
from ..syntax.location import running_module, top_level
from ..syntax.printing import plain_name, text
from ..syntax.statements import declaration
from .premises import under
from .simulation import Simulation


@dataclass(frozen=True)
class Guarantee:
    formula: Term
    result: Result
    claim: str

    def __repr__(self) -> str:
        return f"the guarantee of {self.result.id}, which can only be listed in given= or implicit="


Formulas = Term | Guarantee | Sequence[Term | Guarantee] | Mapping[str, Term | Guarantee]

MADE = "__attnproof_results__"  # in a module: every result that it has constructed, however it keeps them


@dataclass(frozen=True)
class Claim:
    name: str
    formula: Term
    claimed: Term | None = None
    is_step: bool = False


class exactly(NamedTuple):
    """For a size that is claimed to equal a value; a bare value is an upper bound."""

    value: Operand


class proof_step(NamedTuple):
    """For a claim that is a line of the source's proof and not part of its statement."""

    formula: Any


def _rational(value: Any) -> Fraction:
    try:
        return Fraction(value if isinstance(value, str) else term(value).data)
    except (ValueError, TypeError, ZeroDivisionError):
        raise InputError(f'a point holds numbers such as 3, 0.1 or "1/3", lists and functions, not {value!r}') from None


def interpreted(symbol: Symbol, value: Any, terms: Sequence[Term]) -> tuple[Symbol, Any]:
    """A term for a symbol; or for a function, a Python function on arguments like those in `terms`."""
    if symbol.role == "chance":
        raise InputError(f"{symbol.name} is one fixed function, and takes no value")
    if not symbol.ranges:
        return symbol, term(value)
    calls = [n for n in subterms(*map(expand, terms)) if n.op == "var" and n.data == symbol]
    if not calls or not callable(value):
        raise InputError(f"{symbol.name} is a function, so its value must be a Python function")
    names = parameter_names(value) if len(parameter_names(value)) == len(calls[0].args) else "uvwxyz"

    def domain(place: int) -> Domain:
        """A function that is only taken at integers may be a sequence."""
        if symbol.ranges[place] is not None:
            return Domain.POSITIVE_INTEGER
        return Domain.INTEGER if all(call.args[place].integer for call in calls) else Domain.REAL

    like = [
        variable(name, domain(n), arg.shape) for n, (name, arg) in enumerate(zip(names, calls[0].args, strict=False))
    ]
    parameters, (body,) = bind(like, lambda *args: [value(*args)])
    return symbol, Lambda(parameters, body)


def _entries(formulas: Formulas) -> list[tuple[str, Term | Guarantee]]:
    """One with no name is called by its text."""
    if isinstance(formulas, Mapping):
        return [(str(name), formula) for name, formula in formulas.items()]
    listed = formulas if isinstance(formulas, Sequence) else [formulas]
    return [(text(_hypothesis(each)), each) for each in listed]


def _hypothesis(entry: Term | Guarantee) -> Term:
    return entry.formula if isinstance(entry, Guarantee) else as_formula(entry)


def _unmentioned_sizes(terms: Sequence[Term]) -> list[Term]:
    free = frozenset[Symbol]().union(*(part.free for part in terms))
    sizes = {size for symbol in free for size in extents(symbol) if not size.free <= free}
    return sorted(sizes, key=lambda size: size.key)


def _implied_sizes(given: Mapping[Symbol, Any]) -> dict[Symbol, Term]:
    """A length that is a plain symbol is that of the array which is given for it."""
    found: dict[Symbol, Term] = {}
    for symbol, value in given.items():
        shape = value.symbol.shape if isinstance(value, Function) else value.shape if isinstance(value, Term) else ()
        for own, length in zip(symbol.shape, shape, strict=False):
            if own.is_variable:
                found.setdefault(own.data, length)
    return found


def _script(proof: Callable[[Any], object] | None) -> Callable[[Any], object] | None:
    if proof is not None and not (callable(proof) and len(parameter_names(proof)) == 1):
        raise InputError("proof is a function of one argument, the script, as in `def steps(p): ...`")
    if inspect.iscoroutinefunction(proof):
        raise InputError("a proof is a plain function, and not an async one")
    return proof


def _described(symbol: Symbol) -> str:
    if isinstance(symbol.origin, Datum):
        return f"the {symbol.origin.tokens or 'shared'} data in slot {symbol.origin.slot}"
    return f"a parameter ({declaration(symbol)})"


class Result:
    """A statement with its hypotheses and claims; `docs/api.md` describes each argument."""

    kind: ClassVar[str] = "Result"

    def __init__(
        self,
        id: str,
        network: Any = None,
        *,
        on: Tokens | None = None,
        given: Formulas = (),
        implicit: Formulas = (),
        maps: Mapping[Term, Any] | None = None,
        layers: Operand | exactly | None = None,
        heads: Operand | exactly | None = None,
        width: Operand | exactly | None = None,
        dimension: Operand | exactly | None = None,
        norm: Operand | exactly | None = None,
        error: Callable[[Output], Term] | None = None,
        claims: Mapping[str, Any] | None = None,
        prediction: Term | None = None,
        proof: Callable[[Any], object] | None = None,
        premises: Sequence[Premise] = (),
        instances: Sequence[Mapping[Any, Any]] = (),
        points: Sequence[Mapping[str, Any]] = (),
        simulations: Sequence[Simulation] = (),
        defaults: Callable[..., Mapping[str, Any]] | None = None,
        errata: Mapping[str, str] | None = None,
        unknown: Mapping[str, str] | None = None,
        title: str = "",
        source: str = "",
        notes: str | Sequence[str] = (),
        idea: str = "",
        explicit: bool = False,
    ) -> None:
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        if not isinstance(id, str) or not re.fullmatch(r"[\w.+-]+(/[\w.+-]+)*", id):
            raise InputError(f"{id!r} cannot be an id: use letters, digits and . + - _, with / between the parts")
        if (network is not None and on is None) or not isinstance(on, Tokens | None):
            raise InputError("a network and its tokens go together: Result(id, network, on=Tokens(...), ...)")
        if not all(isinstance(each, str) for each in (title, source, idea)):
            raise InputError("title, source and idea are each one string")
        self.id, self.title, self.source, self.explicit, self._idea = id, title, source, explicit, idea
        home = running_module()
        self.location, self.module, self.file = top_level(), home.get("__name__", ""), home.get("__file__", "")
        self.serves = False  # whether another result is made from it or with it
        self.notes = [notes] if isinstance(notes, str) else list(notes)
        self.network, self.tokens, self.proof, self.defaults = network, on, _script(proof), defaults
        if not isinstance(errata, Mapping | None) or not isinstance(unknown, Mapping | None):
            raise InputError('errata and unknown are dicts from claims to reasons, such as {"error": "why"}')
        if not all(
            isinstance(each, Sequence) and all(isinstance(d, Mapping) for d in each) for each in (points, instances)
        ):
            raise InputError("points and instances are lists of dicts")
        self.errata, self.unknown = ({n: str(why) for n, why in (each or {}).items()} for each in (errata, unknown))
        self.simulations = list(simulations)
        self.repairs: Result | None = None
        self.restates: Result | None = None
        self._inherited: set[str] = set()  # of its proof and its idea, those that came from another result
        self._identity = new_mark()

        groups = _entries(given), _entries(implicit), _entries(on.bounds if on else {})
        self.guarantees = [each for group in groups for _, each in group if isinstance(each, Guarantee)]
        named = distinctly_named([(name, self._resolved(_hypothesis(e))) for group in groups for name, e in group])
        is_implicit = [group is groups[1] for group in groups for _ in group]
        self.hypotheses = [Hypothesis(*pair, flag) for pair, flag in zip(named, is_implicit, strict=True)]
        self.premises = self._premises(premises)
        self.construction: Construction | None = None
        self.maps: State | None = None
        self.read_out: Matrix | None = None
        self._output: Output | None = None
        if on is not None and network is not None:
            self._build(network, on, maps, prediction)
        sizes = {"layers": layers, "heads": heads, "width": width, "dimension": dimension, "norm": norm}
        if network is None and any(part is not None for part in (maps, error, prediction, *sizes.values())):
            raise InputError("maps, sizes and errors are claims about a network, and none is given")
        if not isinstance(claims, Mapping | None) or not all(isinstance(name, str) for name in claims or ()):
            raise InputError('claims is a dict from names to formulas, such as {"bound": a <= b}')
        self.claims = self._claims(sizes, [*([("error", error)] if error is not None else []), *(claims or {}).items()])
        mentioned = set(self.symbols)  # one instance may serve several results
        self.instances = [
            dict(self._interpret(s, value) for key, value in each.items() if (s := symbol_of(key)) in mentioned)
            for each in instances
        ]
        self._check_names()
        self.points = [dict(starmap(self._value, self._by_symbol(each).items())) for each in points]
        if self.module != "__main__":  # a session or a script checks what it chooses
            home.setdefault(MADE, []).append(self)

    def proved_by(self, proof: Callable[[Any], object]) -> Self:
        """A decorator, so that a proof can follow its statement. The function's name becomes the result's."""
        if self.proof is not None and "proof" not in self._inherited:
            raise InputError(f"{self.id} already has a proof")
        self.proof = self._arguments["proof"] = _script(proof)
        if "idea" in self._inherited:
            self._idea = self._arguments["idea"] = ""
        self._inherited = set()
        current().forget(self)
        return self

    @property
    def idea(self) -> str:
        """Of the proof, in the author's words: as given, or else the docstring of its function."""
        written = self.proof.__doc__ if isinstance(self.proof, FunctionType) else ""
        return " ".join((self._idea or written or "").split())

    def _resolved(self, formula: Term) -> Term:
        return self.tokens.about_every_token(formula) if self.tokens else formula

    def _premises(self, cited: Sequence[Premise]) -> list[Premise]:
        if not isinstance(cited, Sequence) or not all(isinstance(each, Premise) for each in cited):
            raise InputError("premises is a list of cited(...) and assumed(...)")
        hypotheses = [hypothesis.formula for hypothesis in self.hypotheses]
        return [under(replace(p, statement=self._resolved(p.statement)), hypotheses) for p in dict.fromkeys(cited)]

    def _build(self, network: Any, on: Tokens, maps: Mapping[Term, Any] | None, prediction: Term | None) -> None:
        columns = [placeholder(slot) for slot in on.layout.slots]
        if prediction is None:
            prediction = next((column for column in columns if column.data.name == "y" and not column.shape), None)
        if prediction is not None:
            if term(prediction).shape:
                raise InputError("the prediction must be a scalar")
            self.read_out = linear([Action.of(term(prediction))], columns)
        self._output = Output(on.layout, prediction)
        if maps is not None:  # they may nest as deeply as the network
            allow_nesting(len(flattened([network], Site(on.layout, []))))
        self.maps = None if maps is None else on.updated(on.state, maps)
        self.construction = assemble(network, on, self.maps, self._identity)
        weights = (*weight_terms(self.construction.network.parts), *(self.read_out.terms() if self.read_out else ()))
        for symbol in free_symbols(*weights):
            if isinstance(symbol.origin, Datum) or symbol.role == "slot":
                raise InputError(f"the weights depend on the data '{symbol.name}'; they may use only parameters")

    def _claims(
        self, sizes: Mapping[str, Operand | exactly | None], others: Iterable[tuple[str, Any]]
    ) -> dict[str, Claim]:
        claims = {}
        if self.maps is not None and self._output is not None:
            cells = (
                for_each_token(kind, self._output.state[kind, slot], value) for (kind, slot), value in self.maps.items()
            )
            claims["map"] = Claim("map", conjunction(cells))
        for name, stated in sizes.items():
            if stated is not None:
                value = term(stated.value if isinstance(stated, exactly) else stated)
                claims[name] = Claim(
                    name, equal(SIZES[name], value) if isinstance(stated, exactly) else SIZES[name] <= value, value
                )
        for name, stated in others:
            if name in claims or name in SIZES or name == "map":
                raise InputError(f"'{name}' is the name of a built-in claim; call this one something else")
            written = stated.formula if isinstance(stated, proof_step) else stated
            if callable(written) and self._output is None:
                raise InputError(f"claim '{name}' is a function of a network's output, and no network is given")
            formula = self._resolved(as_formula(written(self._output) if callable(written) else written))
            claims[name] = Claim(name, formula, bound_in(formula), isinstance(stated, proof_step))
        if not claims:
            raise InputError(f"{self.id} claims nothing")
        for name, times in Counter((*claims, *(premise.name for premise in self.premises))).items():
            if times > 1:
                raise InputError(f"two claims or premises are both called '{name}'")
        for name in (*self.errata, *self.unknown):
            if name not in claims and name not in [premise.name for premise in self.premises]:
                raise InputError(f"{self.id} has no claim '{name}'; it has {', '.join(claims)}")
        return claims

    def terms(self) -> list[Term]:
        """Everything that the statement and the network mention."""
        found = [*(h.formula for h in self.hypotheses), *(c.formula for c in self.claims.values())]
        found += (premise.statement for premise in self.premises)
        if self.tokens:
            found += (self.tokens.layout.tokens, self.tokens.layout.dimension)
            found += (content.body for content in self.tokens.state.values())
        if self.construction:
            found += (*weight_terms(self.construction.network.parts), *(self.read_out.terms() if self.read_out else ()))
        # A family's count is no part of its members, and may appear nowhere else.
        while new := _unmentioned_sizes(found):
            found += new
        return found

    @cached_property
    def symbols(self) -> list[Symbol]:
        """The parameters and the data."""
        found = free_symbols(*self.terms())
        return [s for s in found if s.role not in ("index", "turn", "chance") and not is_output(s) and not is_size(s)]

    @property
    def weights(self) -> Network | None:
        return self.construction.network if self.construction else None

    @property
    def parameters(self) -> list[Symbol]:
        data = {each.symbol for each in self.tokens.inputs} if self.tokens else set()
        return [symbol for symbol in self.symbols if symbol not in data]

    def _check_names(self) -> None:
        holders: dict[str, Symbol] = {}
        for symbol in self.symbols:
            if symbol.role == "slot":
                raise InputError(f"'{symbol.name}' is not a slot of this result's tokens")
            if (other := holders.setdefault(plain_name(symbol), symbol)) != symbol:
                both = " and ".join(map(_described, (other, symbol)))
                raise InputError(f"two different symbols are both called '{plain_name(symbol)}': {both}; rename one")
            if any(inner.role in ("index", "turn") for size in extents(symbol) for inner in size.free):
                raise InputError(f"the size of '{symbol.name}' cannot depend on a turn or on the index of a head")

    def _interpret(self, symbol: Symbol, value: Any) -> tuple[Symbol, Any]:
        return interpreted(symbol, value, self.terms())

    def _value(self, symbol: Symbol, value: Any) -> tuple[Symbol, Any]:
        def exact(item: Any) -> Any:
            return tuple(map(exact, item)) if isinstance(item, list | tuple) else _rational(item)

        return self._interpret(symbol, value) if callable(value) else (symbol, exact(value))

    def symbol(self, name: str) -> Symbol:
        for symbol in self.symbols:
            if name in (symbol.name, plain_name(symbol)):
                return symbol
        raise InputError(f"{self.id} has no parameter '{name}'; it has {' '.join(map(plain_name, self.parameters))}")

    def _by_symbol(self, values: Mapping[str, Any]) -> dict[Symbol, Any]:
        found = {self.symbol(name): value for name, value in values.items()}
        if len(found) < len(values):
            raise InputError(f"two of the names {', '.join(values)} are one symbol")
        return found

    def at(self, rest: EllipsisType | None = None, /, **values: Any) -> Instance[Self]:
        """This result with some symbols replaced by terms, or functions by Python functions.

        An explicit result needs a value for each, unless `...` comes first to keep the others as they are written.
        """
        if rest is not None and rest is not ...:
            raise InputError("at takes values by name, as in lemma.at(x=2 * y)")
        given, self.serves = self._by_symbol(values), True
        given = _implied_sizes(given) | given
        sizes = {symbol: term(value) for symbol, value in given.items() if symbol.domain.integer}
        for symbol, value in sizes.items():
            if not value.integer:
                raise InputError(
                    f"{symbol.name} is an integer, and {value!r} is not one by its form; wrap it in ceil()"
                )
        if left := [
            plain_name(symbol) for symbol in self.symbols if symbol not in given and self.explicit and not rest
        ]:
            raise InputError(
                f"{self.id} takes no symbol by its name: give {', '.join(f'{n}=' for n in left)} in .at(), "
                "or write .at(..., x=y) to keep the others as they are written"
            )
        terms = [substitute(part, sizes) for part in self.terms()] if any(map(callable, given.values())) else []
        return Instance(self, dict(interpreted(symbol, value, terms) for symbol, value in given.items()))

    def problem(self, formula: Term) -> Problem:
        return Problem(tuple(hypothesis.formula for hypothesis in self.hypotheses), formula, self.weights)

    def variant(self, **changes: Any) -> Self:
        """The same result with some arguments changed."""
        self.serves = True
        own: dict[str, Any] = {"idea": ""} if "proof" in changes else {}
        changed = type(self)(**(self._arguments | own | changes))
        changed._inherited, changed.restates = {"proof", "idea"} - changes.keys(), self.restates
        return changed

    def repaired(self, by: Result | None = None, **changes: Any) -> Self:
        """The result `<id>/repaired`. It reuses every part that is not changed, or restates the lemma `by`."""
        own: dict[str, Any] = {"id": f"{self.id}/repaired", "errata": None, "unknown": None}
        if not isinstance(by, Result | None):
            raise InputError("by= takes the lemma itself; to take it at other values, use it in a proof= of the repair")
        if by is None:
            repair = self.variant(**(own | {"points": (), "simulations": ()} | changes))
        else:
            repair = cast(Self, by.restated(**(own | {"title": self.title, "source": self.source} | changes)))
        repair.repairs, self.serves = self, True
        return repair

    def restated(self, id: str, **changes: Any) -> Self:
        """This result under another id, as a paper numbers a known fact. Its proof takes the claims from this one.

        In `claims`, the name of one of this result's claims stands for that claim.
        """

        def takes_each_claim(p: Any) -> None:
            for name in taken:
                p.use(self.at(...), name)

        def named(claim: Any) -> Any:
            if isinstance(claim, str) and claim not in (self._arguments["claims"] or {}):
                raise InputError(f"{self.id} has no '{claim}' in its claims=")
            return self._arguments["claims"][claim] if isinstance(claim, str) else claim

        taken = list(self.claims)
        if isinstance(changes.get("claims"), Mapping):
            names = [claim for claim in changes["claims"].values() if isinstance(claim, str)]
            standing = [name for name in taken if name not in self.errata and name not in self.unknown]
            taken = list(dict.fromkeys(names if len(names) == len(changes["claims"]) else (*names, *standing)))
            for field in ("errata", "unknown"):  # each reason follows its claim
                own, pairs = getattr(self, field), changes["claims"].items()
                renamed = {new: own[old] for new, old in pairs if isinstance(old, str) and old in own}
                changes.setdefault(
                    field, {n: why for n, why in own.items() if n not in (self._arguments["claims"] or {})} | renamed
                )
            changes["claims"] = {name: named(claim) for name, claim in changes["claims"].items()}
        # A claim about a network cannot be taken, so it is proved again.
        proof: dict[str, Any] = {"proof": takes_each_claim} if self.network is None else {}
        # Under other hypotheses, the premises come through the use of this result.
        if proof and "proof" not in changes and changes.keys() & {"given", "implicit", "on"}:
            proof["premises"] = ()
        again = self.variant(**({"id": id, "explicit": False, "simulations": ()} | proof | changes))
        again.restates = self
        return again

    def mutated(self, alter: Alter | None = None, **fields: Any) -> Self:
        """A copy with other weights, hypotheses or claims, and none of the proofs."""
        mutant = copy.copy(self)
        vars(mutant).update(fields)
        vars(mutant).pop("symbols", None)
        if alter is not None and self.tokens is not None:
            mutant.construction = assemble(self.network, self.tokens, self.maps, self._identity, alter)
        return mutant

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id}>"


class Lemma(Result):
    kind = "Lemma"


class Proposition(Result):
    kind = "Proposition"


class Theorem(Result):
    kind = "Theorem"


class Corollary(Result):
    kind = "Corollary"


def bound_in(formula: Term) -> Term | None:
    """The bound that a claim of the form "for all ...: quantity <= bound" states."""
    if formula.op in ("forall", "implies"):
        return bound_in(formula.args[-1])
    if formula.op == "and":
        bounds = set(map(bound_in, formula.args))
        return bounds.pop() if len(bounds) == 1 else None
    return formula.args[1] if formula.op in ("le", "lt") else None


def with_bound(formula: Term, change: Callable[[Term], Term]) -> Term:
    """A claim for which `bound_in` finds a bound, with that bound changed."""
    if formula.op in ("le", "lt"):
        return with_args(formula, formula.args[0], change(formula.args[1]))
    kept = formula.args[:-1] if formula.op != "and" else ()
    return with_args(formula, *kept, *(with_bound(part, change) for part in formula.args[len(kept) :]))
