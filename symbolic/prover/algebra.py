"""Terms as products of powers, and relations as the sign of one term."""

from fractions import Fraction

from ..kernel.logic import polynomials as P
from ..kernel.logic.normal import canonical, normal
from ..kernel.logic.polynomials import Polynomial
from ..kernel.logic.terms import Term, subterms
from ..syntax.functions import ELEMENTARY

ORDERS = ("le", "lt", "ge", "gt")


def sides(relation: Term) -> tuple[Term, Term]:
    """The smaller side, then the larger."""
    left, right = relation.args
    return (right, left) if relation.op in ("ge", "gt") else (left, right)


def is_strict(relation: Term) -> bool:
    return relation.op in ("lt", "gt")


def like(relation: Term, small: Term, large: Term) -> Term:
    return small < large if is_strict(relation) else small <= large


def factors(node: Term) -> tuple[Fraction, list[tuple[Term, int]]]:
    """A nonzero term over one denominator, as a number times powers of irreducible factors."""
    numerator, exponents = normal(node), dict[Term, int]()
    while (reciprocal := next((atom for atom in P.atoms(numerator) if atom.op == "div"), None)) is not None:
        numerator, degree = _without(numerator, reciprocal)
        exponents[reciprocal.args[1]] = exponents.get(reciprocal.args[1], 0) - degree
    if not numerator:
        return Fraction(0), []
    coefficient, merged = Fraction(1), dict[Term, int]()
    for polynomial, outer in ((numerator, 1), *((normal(below), e) for below, e in exponents.items())):
        number, shared, rest = P.factorise(polynomial)
        coefficient *= number**outer
        for factor, e in (*shared, *((P.to_term(p), e) for p, e in rest)):
            merged[factor] = merged.get(factor, 0) + e * outer
    return coefficient, [(factor, e) for factor, e in merged.items() if e]


def _without(p: Polynomial, reciprocal: Term) -> tuple[Polynomial, int]:
    top = max(0, *(dict(monomial).get(reciprocal, 0) for monomial in p))
    below = normal(reciprocal.args[1])
    scaled = (
        P.times({tuple(f for f in m if f[0] is not reciprocal): c}, P.power(below, top - dict(m).get(reciprocal, 0)))
        for m, c in p.items()
    )
    return P.plus(*scaled), top


def summands(node: Term) -> list[Term]:
    return [P.monomial_term(monomial, coefficient) for monomial, coefficient in P.ordered(normal(node))]


def atoms_in(*formulas: Term) -> list[Term]:
    """The atoms of the normal forms, inner ones first."""
    return [node for node in subterms(*map(canonical, formulas)) if is_atom(node)]


def is_atom(node: Term) -> bool:
    if node.op == "pow":
        return not (node.args[1].op == "num" and node.args[1].integer)
    return not node.is_formula and node.op not in ("num", "add", "mul")


def is_transcendental(node: Term) -> bool:
    return (
        node.op in ELEMENTARY
        or node.op == "pi"
        or (node.op == "pow" and (node.args[1].op != "num" or node.args[1].data.denominator > 3))
    )


def relations_in(formula: Term) -> list[Term]:
    return [node for node in subterms(formula) if node.op in (*ORDERS, "eq", "ne")]
