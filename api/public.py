"""The public names. `docs/api.md` describes each."""

from attnproof.model import Model, build, load
from attnproof.mutating import mutate
from attnproof.outputs import diff, lock, write_appendix, write_reproductions
from attnproof.proving import prove
from attnproof.runner import Report, check
from attnproof.symbolic.construction import Repeat, Stated, Transformer
from attnproof.symbolic.kernel.errors import InputError, InternalError
from attnproof.symbolic.kernel.terms import Operand, Term, equal, implies, term
from attnproof.symbolic.kernel.verdicts import Verdict
from attnproof.symbolic.language import (
    Max,
    Min,
    Naturals,
    PositiveIntegers,
    Reals,
    Vectors,
    ceil,
    cos,
    define,
    dot,
    eigenvalues_at_least,
    eigenvalues_at_most,
    exp,
    family,
    floor,
    forall,
    function,
    largest,
    log,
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
    relu,
    sequence,
    sin,
    sizes,
    sqrt,
    total,
    vector,
    vectors,
    zeros,
)
from attnproof.symbolic.layers import MLP, Attention, Head, Layer, heads
from attnproof.symbolic.results import (
    Corollary,
    Lemma,
    Proposition,
    Result,
    Theorem,
    assumed,
    cited,
    exactly,
    proof_step,
)
from attnproof.symbolic.script import Script, at
from attnproof.symbolic.tokens import Constant, Position, Scalar, SlotKind, Tokens, Vector
from attnproof.tracing import trace

__all__ = ['MLP', 'Attention', 'Constant', 'Corollary', 'Head', 'InputError', 'InternalError', 'Layer', 'Lemma', 'Max', 'Min', 'Model', 'Naturals', 'Operand', 'Position', 'PositiveIntegers', 'Proposition', 'Reals', 'Repeat', 'Report', 'Result', 'Scalar', 'Script', 'SlotKind', 'Stated', 'Term', 'Theorem', 'Tokens', 'Transformer', 'Vector', 'Vectors', 'Verdict', 'assumed', 'at', 'build', 'ceil', 'check', 'cited', 'cos', 'define', 'diff', 'dot', 'eigenvalues_at_least', 'eigenvalues_at_most', 'equal', 'exactly', 'exp', 'family', 'floor', 'forall', 'function', 'heads', 'implies', 'largest', 'load', 'lock', 'log', 'matrices', 'mean', 'minimises', 'mutate', 'naturals', 'nonnegative', 'norm', 'ones', 'outer', 'pi', 'positive', 'proof_step', 'prove', 'real', 'relu', 'sequence', 'sin', 'sizes', 'sqrt', 'term', 'total', 'trace', 'vector', 'vectors', 'write_appendix', 'write_reproductions', 'zeros']
