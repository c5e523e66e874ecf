"""The public names. `docs/api.md` describes each."""

from attnproof.numeric.approximation.relu_sums import sum_of_relus
from attnproof.symbolic.claims.guarantees import guarantee
from attnproof.symbolic.claims.hints import at
from attnproof.symbolic.claims.premises import assumed, cited
from attnproof.symbolic.claims.results import Corollary, Lemma, Proposition, Result, Theorem, exactly, proof_step
from attnproof.symbolic.claims.script import Script
from attnproof.symbolic.claims.simulation import Simulation
from attnproof.symbolic.kernel.errors import InputError, InternalError
from attnproof.symbolic.kernel.logic.terms import Operand, Term, equal, implies, term
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.networks.composition import Parallel, Repeat, Stated, Transformer
from attnproof.symbolic.networks.layers import MLP, Attention, Head, Layer, heads
from attnproof.symbolic.networks.tokens import Constant, Position, Rows, Scalar, SlotKind, Token, Tokens, Vector
from attnproof.symbolic.syntax.functions import ceil, cos, exp, floor, log, relu, sin, sqrt, tanh
from attnproof.symbolic.syntax.language import (
    Function,
    Matrices,
    Max,
    Min,
    Naturals,
    PositiveIntegers,
    Reals,
    Vectors,
    define,
    dot,
    eigenvalues_at_least,
    eigenvalues_at_most,
    family,
    forall,
    function,
    identity,
    largest,
    matrices,
    mean,
    minimises,
    naturals,
    nonnegative,
    norm,
    ones,
    outer,
    pi,
    positive,
    real,
    sequence,
    sizes,
    stack,
    total,
    vector,
    vectors,
    zeros,
)
from attnproof.symbolic.syntax.probability import (
    Outcomes,
    expectation,
    gaussian,
    independent,
    indicator,
    probability,
    random_variables,
)

from .checking.batches import simulate
from .checking.runner import Report, check
from .commands.compare import compare
from .commands.lock import diff, lock
from .commands.mutate import mutate
from .commands.prove import prove
from .commands.report import write_appendix, write_reproductions
from .commands.unused import unused
from .commands.verify import verify
from .experiments.experiment import experiment
from .loading.targets import find_result
from .models.estimate import estimate
from .models.model import Model, build, load
from .models.pretraining import sample_size
from .models.rounding import PrecisionWarning
from .models.trace import trace

__all__ = [
    "MLP",
    "Attention",
    "Constant",
    "Corollary",
    "Function",
    "Head",
    "InputError",
    "InternalError",
    "Layer",
    "Lemma",
    "Matrices",
    "Max",
    "Min",
    "Model",
    "Naturals",
    "Operand",
    "Outcomes",
    "Parallel",
    "Position",
    "PositiveIntegers",
    "PrecisionWarning",
    "Proposition",
    "Reals",
    "Repeat",
    "Report",
    "Result",
    "Rows",
    "Scalar",
    "Script",
    "Simulation",
    "SlotKind",
    "Stated",
    "Term",
    "Theorem",
    "Token",
    "Tokens",
    "Transformer",
    "Vector",
    "Vectors",
    "Verdict",
    "assumed",
    "at",
    "build",
    "ceil",
    "check",
    "cited",
    "compare",
    "cos",
    "define",
    "diff",
    "dot",
    "eigenvalues_at_least",
    "eigenvalues_at_most",
    "equal",
    "estimate",
    "exactly",
    "exp",
    "expectation",
    "experiment",
    "family",
    "find_result",
    "floor",
    "forall",
    "function",
    "gaussian",
    "guarantee",
    "heads",
    "identity",
    "implies",
    "independent",
    "indicator",
    "largest",
    "load",
    "lock",
    "log",
    "matrices",
    "mean",
    "minimises",
    "mutate",
    "naturals",
    "nonnegative",
    "norm",
    "ones",
    "outer",
    "pi",
    "positive",
    "probability",
    "proof_step",
    "prove",
    "random_variables",
    "real",
    "relu",
    "sample_size",
    "sequence",
    "simulate",
    "sin",
    "sizes",
    "sqrt",
    "stack",
    "sum_of_relus",
    "tanh",
    "term",
    "total",
    "trace",
    "unused",
    "vector",
    "vectors",
    "verify",
    "write_appendix",
    "write_reproductions",
    "zeros",
]
