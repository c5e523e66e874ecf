"""Two solvers with different step sizes, joined into one network."""

from attnproof import *

d, N, L = sizes("d N L")
eta, gamma = positive("eta gamma")
H = Tokens(
    train=N, query=1, x=Vector(d), y=Scalar(query=0), u=Vector(d, value=0), v=Vector(d, value=0), one=Constant(1)
)
gradient = define("grad", lambda w: mean(H.train, lambda j: (dot(w, j.x) - j.y) * j.x))


def solver(name, slot, reads, rate):
    w = sequence(name, zeros(d), lambda t, w: relu(w - rate * gradient(w)))
    head = Head(query=[reads, -H.one], key=[H.x, H.y], value={slot: -rate * H.x})
    layer = Layer(Attention(head, activation="linear", normaliser=N, mask=H.train), MLP({slot: relu(-slot)}))
    return Theorem(f"part/{name}", Repeat(layer, L, slots=lambda t: {slot: w(t)}), on=H, maps={slot: w(L)}), w(L)


def joined(kind, second_reads):
    (first, u), (second, v) = solver("p", H.u, H.u, eta), solver("q", H.v, second_reads, gamma)
    sizes = {"layers": exactly(L), "heads": exactly(2), "width": exactly(2 * d)}
    return Theorem(f"{kind}/parallel", Parallel(first, second), on=H, maps={H.u: u, H.v: v}, **sizes)


# The twin's second solver is right on its own, where the slot u stays 0.
results = [joined("good", H.v), joined("broken", H.v + H.u)]
