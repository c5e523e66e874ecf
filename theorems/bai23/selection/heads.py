"""Step 3 of Proposition M.2: one attention layer mixes K predictions by their votes."""

from collections.abc import Callable

from attnproof import *
from attnproof.theorems.bai23 import PAPER
from attnproof.theorems.bai23.selection.split import K, Nt, Nv, R, bounded_predictions, with_losses as H, within_R
from attnproof.theorems.bai23.selection.weights import Indexed, enough_votes, first, mixture, shares, sharing, u

STEP_3 = f"{PAPER}, step 3 in the proof of Proposition M.2"


def printed_heads(target: Term) -> Attention:
    def head(f: Operand, n: Operand, sign: int) -> Head:
        kept, shifted = vector(K, lambda l: indicator(l <= n)), f + R * H.one
        return Head(query=[shifted, shifted * kept], key=[H.one, -kept * H.L], value={target: sign * H.one})

    return Attention(pairs(head), head(0, 0, -1), head(0, K, 1))


def repaired_heads(target: Term) -> Attention:
    def head(f: Operand, n: Operand, sign: int) -> Head:
        return Head(query=f + R * H.one, key=H.one - total(n, lambda l: H.L[l]), value={target: sign * H.one})

    return Attention(pairs(head), head(0, 0, -1))


def pairs(head: Callable[[Term, Term, int], Head]) -> list[Head]:
    """The paper's heads (k, 0) and (k + 1, 1). `head(f, n, sign)` adds sign relu((f + R)(1 - u_1 - ... - u_n))."""
    return heads(K, lambda k: [head(H.f[k], k - 1, 1), head(H.f[k], k, -1)])


f, a, b = vectors("f a b", K)
chosen = mixture(shares(u), lambda k: f[k])

same_sum = Lemma(
    "bai23/prop-M.2/equal-terms",
    title="Equal vectors have equal sums",
    source=STEP_3,
    given={"equal terms": equal(a, b)},
    claims={"sums": equal(total(K, lambda k: a[k]), total(K, lambda k: b[k]))},
    points=[{"K": 1, "a": [0], "b": [0]}],
)


def masked(n: Operand, count: Term = K) -> Term:
    """The first n votes, as the printed query and key pick them."""
    return total(count, lambda l: indicator(l <= n) ** 2 * u[l])


def pair(k: Term, prefix: Indexed) -> Term:
    return relu((f[k] + R) * (1 - prefix(k - 1))) - relu((f[k] + R) * (1 - prefix(k)))


def adds_the_mixture(prefix: Indexed, others: Term) -> Term:
    return equal(mean(H.all, lambda j: total(K, lambda k: pair(k, prefix)) + others), chosen)


def add_the_pairs(p: Script, prefix: Indexed, *facts: Term) -> list[Term]:
    p.have(
        forall(K, lambda k: equal(pair(k, prefix), shares(u)[k] * (f[k] + R))),
        using=lambda k: [at(within_R(f), k), *(at(fact, n) for fact in facts for n in (k - 1, k))],
    )
    return [p.use(same_sum.at(a=vector(K, lambda k: pair(k, prefix)), b=shares(u) * (f + R))), p.use(sharing, "total")]


repaired_sum = adds_the_mixture(first, -R)
printed_sum = adds_the_mixture(masked, relu(R * (1 - masked(K))) - relu(R * (1 - masked(0))))


@Lemma(
    "bai23/prop-M.2/sum",
    title="The heads of the last layer add up to the mixture",
    source=f"{PAPER}, equation (34)",
    given={"bounded predictions": within_R(f), **enough_votes},
    claims={"sum": printed_sum},
    notes="The printed sum runs from 1 to K - 1, an evident typo for 2 to K. This is what the printed heads add.",
).proved_by
def printed_total(p: Script) -> None:
    p.induct(forall(Naturals, lambda m, n: implies(m <= n, equal(masked(n, m), first(m)))))
    late = p.induct(forall(Naturals, lambda m, n: equal(masked(n, n + m), first(n))))
    every = p.have(
        forall(Naturals, lambda n: implies(n <= K, equal(masked(n), first(n)))), using=lambda n: [at(late, K - n, n)]
    )
    p.have(printed_sum, using=[*add_the_pairs(p, masked, every), at(every, K)])


repaired_total = printed_total.variant(
    id="bai23/prop-M.2/repaired/sum",
    claims={"sum": repaired_sum},
    proof=lambda p: p.have(repaired_sum, using=add_the_pairs(p, first)),
    notes=(),
)


def mixing(id: str, layer: Callable[[Term], Attention], target: Term, added: Lemma) -> Lemma:
    def for_each_token(p: Script) -> None:
        p.use(lambda i: added.at(f=H.train[i].f, u=H.query.L), over=Nt)
        p.use(lambda i: added.at(f=H.val[i].f, u=H.query.L), over=Nv)
        p.use(added.at(f=H.query.f, u=H.query.L))

    return Lemma(
        id,
        layer(target),
        on=H,
        title=f"The last layer adds the mixture of the predictions to {target}",
        source=STEP_3,
        given=bounded_predictions
        | {"nonnegative": forall(K, lambda k: H.L[k] >= 0), "enough votes": total(K, lambda k: H.L[k]) >= 1},
        maps={target: target + mixture(shares(H.L), lambda k: H.f[k])},
        proof=for_each_token,
    )


mix = mixing("bai23/prop-M.2/repaired/step-3", repaired_heads, H.f_hat, repaired_total)
printed_mix_into_y = mixing("bai23/thm-M.3/last-layer", printed_heads, H.y, printed_total)
mix_into_y = mixing("bai23/thm-M.3/repaired/last-layer", repaired_heads, H.y, repaired_total)
