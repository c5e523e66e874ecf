"""The two trained architectures: the paper's ReLU encoder, and a GPT-2 style decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class _EncoderLayer(nn.Module):
    """One head, relu(q k')/tokens, with no output projection; a layer norm follows each residual."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(size, 3 * size, bias=False)
        self.mlp = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(2))

    def forward(self, h: Tensor) -> Tensor:
        q, k, v = self.qkv(h).chunk(3, -1)
        h = self.norms[0](torch.baddbmm(h, (q @ k.mT).relu(), v, alpha=1 / h.shape[1]))
        output: Tensor = self.norms[1](h + self.mlp(h))
        return output


class _DecoderLayer(nn.Module):
    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads, self.qkv, self.project = heads, nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.mlp = nn.Sequential(nn.Linear(size, 4 * size), nn.GELU("tanh"), nn.Linear(4 * size, size))
        self.norms = nn.ModuleList(nn.LayerNorm(size) for _ in range(2))

    def forward(self, h: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norms[0](h)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        h = h + self.project(
            functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        )
        output: Tensor = h + self.mlp(self.norms[1](h))
        return output


class Transformer(nn.Module):
    """Without `heads`, the encoder, which predicts the last label. With them, the decoder, which predicts each."""

    def __init__(self, d: int, size: int, layers: int, heads: int | None = None) -> None:
        super().__init__()
        self.is_decoder, self.read_in, self.read_out = heads is not None, nn.Linear(d + 1, size), nn.Linear(size, 1)
        self.layers = nn.ModuleList(_DecoderLayer(size, heads) if heads else _EncoderLayer(size) for _ in range(layers))
        self.last_norm = nn.LayerNorm(size) if heads else nn.Identity()

    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The predictions, and the tokens before the last layer. No prediction sees its own label."""
        labels = functional.pad(y[:, :-1, None], (0, 0, 0, 1))
        if self.is_decoder:  # format (11): x and y alternate
            pairs = (functional.pad(x, (0, 1)), functional.pad(labels, (x.shape[2], 0)))
            tokens = torch.stack(pairs, 2).flatten(1, 2)[:, :-1]
        else:
            tokens = torch.cat((x, labels), 2)
        h = self.read_in(tokens)
        for layer in self.layers:
            before, h = h, layer(h)
        return self.read_out(self.last_norm(h[:, ::2] if self.is_decoder else h[:, -1:]))[..., 0], before
