"""The prover for inequalities and order claims in scalars. It proposes steps, and the kernel checks them."""
