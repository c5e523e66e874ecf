from attnproof.symbolic.language import *
from attnproof.symbolic.kernel.terms import Operand, Term, term, equal, implies
from attnproof.symbolic.tokens import *
from attnproof.symbolic.layers import *
from attnproof.symbolic.construction import *
from attnproof.symbolic.results import *
from attnproof.symbolic.script import *
