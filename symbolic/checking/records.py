"""What a check found, as plain records."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..claims.hints import At
from ..claims.results import Result
from ..kernel.evaluate import Point
from ..kernel.logic.terms import Term
from ..kernel.rules import Premise, Proof
from ..kernel.verdicts import Evidence, Verdict

Scope = Literal["statement", "construction", "step"]


@dataclass(frozen=True)
class Step:
    """One line of a proof, as the author wrote it. While it is checked, `proof` is None if it was not shown."""

    kind: Literal["have", "calc", "induct", "use", "invariant"]
    formula: Term
    source: str
    proof: Proof | None
    origin: str = ""  # the claim that a "use" takes
    number: int = 0  # its place in the proof
    # By link and number: a fact with its points, or a smaller step under the formula's own variables and conditions.
    hints: Mapping[tuple[int, int], At] = field(default_factory=dict, compare=False)
    links: tuple[tuple[Term, str], ...] = ()  # of a chain, each with the author's words
    work: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Gate:
    """A relu whose argument has one sign, or should have had."""

    layer: str
    head: int | None  # counted from 1; None for the MLP
    query: str
    key: str
    score: Term
    sign: Term | None  # None where no sign was shown
    source: str
    path: tuple[int, ...] = ()
    because: tuple[Term, ...] = ()  # the hypotheses behind the sign
    by_cauchy_schwarz: bool = False


@dataclass(frozen=True)
class Update:
    """What a layer makes of one slot: by definition, with its gates closed, and as stated. All were proved equal."""

    path: tuple[int, ...]
    tokens: str
    slot: str
    chain: tuple[Term, ...]


@dataclass(frozen=True)
class Failure:
    """Where a proof stopped."""

    goal: Term
    source: str = ""
    layer: str = ""
    slot: str = ""
    tokens: str = ""
    heads: tuple[int, ...] = ()  # those that write to the slot
    expected: Term | None = None
    obtained: Term | None = None
    gates: tuple[Gate, ...] = ()
    note: str = ""


@dataclass
class Witness:
    """A certified point, with the values there of the two sides of the relation that fails."""

    point: Point
    relation: Term | None = None
    left: Any = None
    right: Any = None
    where: Mapping[str, int] = field(default_factory=dict)  # the indices at which it fails
    replayed: str = ""  # how the literal forward pass confirmed it


@dataclass(frozen=True)
class Sampling:
    """The admissible draws at which a claim had a value and held, and the sizes that had any."""

    sizes: tuple[Mapping[str, int], ...]
    draws: int
    seed: int
    cut_short: bool = False  # the time ran out before the search had tried all that it meant to


@dataclass(frozen=True)
class Measurement:
    """One numeric path, held against the kernel on admissible inputs."""

    path: str  # such as "fast, mpmath at 50 digits"
    points: int
    deviation: float  # the largest, relative to the size of the tokens
    short_of_precision: bool = False  # rounding alone explains a deviation, so this path neither confirms nor refutes


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.value:.4g} [{self.low:.4g}, {self.high:.4g}]"


@dataclass(frozen=True)
class Simulated:
    """A simulation's estimates, and its control's, with 99% intervals."""

    name: str
    within: tuple[float, float]
    found: tuple[Interval, ...]
    control: tuple[Interval, ...]
    draws: int
    agrees: bool
    control_fails: bool

    @property
    def ok(self) -> bool:
        return self.agrees and self.control_fails

    def __repr__(self) -> str:
        found, control = (", ".join(map(repr, each)) for each in (self.found, self.control))
        return (
            f"{self.name}: {found} from {self.draws:,} draws, {'within' if self.agrees else 'NOT shown within'} "
            f"[{self.within[0]:.4g}, {self.within[1]:.4g}]; "
            f"the control {'fails' if self.control_fails else 'DOES NOT fail'}: {control}"
        )


@dataclass
class ClaimReport:
    name: str
    verdict: Verdict
    statement: Term
    claimed: Term | None = None
    derived_term: Term | None = None
    derived_is_bound: bool = False
    premises: tuple[Premise, ...] = ()
    scope: Scope | None = None
    witness: Witness | None = None
    failure: Failure | None = None
    sampling: Sampling | None = None
    evidence: Evidence | None = None  # for its certificate
    steps: tuple[Step, ...] = ()
    uses: tuple[tuple[str, str], ...] = ()  # (result id, claim name)
    erratum: str | None = None
    declared_unknown: str | None = None
    seen_at_example: bool = False  # evaluated there, with no normal form, and found true
    closest: float | None = None  # the largest measured share of the claimed bound
    measured: tuple[tuple[float, float], ...] = ()  # on each cross-check, the quantity and its bound

    @property
    def derived(self) -> Any:
        """The derived size as a SymPy expression, or None."""
        from ..syntax.sympy_terms import to_sympy

        return None if self.derived_term is None else to_sympy(self.derived_term)

    @property
    def is_open(self) -> bool:
        """Neither proved nor shown to fail. Sampling is no proof, so `tested` is open too."""
        return self.verdict in (Verdict.TESTED, Verdict.UNKNOWN)

    @property
    def status(self) -> int:
        """0 as declared; 1 for a failure, or an erratum that holds; 3 for a claim that is open and not declared so."""
        if self.is_open:
            return 3 if self.declared_unknown is None or self.erratum is not None else 0
        return int((self.verdict in (Verdict.REFUTED, Verdict.ILL_POSED)) != (self.erratum is not None))


@dataclass
class ResultReport:
    result: Result
    claims: list[ClaimReport]
    sizes: Mapping[str, tuple[Term, bool]] = field(default_factory=dict)  # each derived value, and whether it is exact
    gates: tuple[Gate, ...] = ()
    example: Point | None = None
    measurements: tuple[Measurement, ...] = ()
    updates: tuple[Update, ...] = ()
    simulations: tuple[Simulated, ...] = ()
    failed_steps: tuple[Failure, ...] = ()  # of the author's proof, whether or not a claim needed them
    stopped: bool = False  # by the clock, before all was settled

    @property
    def id(self) -> str:
        return self.result.id

    @property
    def verdict(self) -> Verdict:
        return max((claim.verdict for claim in self.claims), key=lambda verdict: verdict.rank)

    def __getitem__(self, name: str) -> ClaimReport:
        for claim in self.claims:
            if claim.name == name:
                return claim
        raise KeyError(f"{self.id} has no claim '{name}'; it has {', '.join(claim.name for claim in self.claims)}")


def exit_status(statuses: list[int]) -> int:
    return 1 if 1 in statuses else 3 if 3 in statuses else 0
