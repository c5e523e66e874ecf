"""ReLU attention on a CUDA device in one kernel, which never stores the scores."""

from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def _attend(
    queries: tl.tensor, keys: tl.tensor, values: tl.tensor, out: tl.tensor, rows: tl.tensor, count: tl.tensor,
    key_width: tl.tensor, value_width: tl.tensor, span: tl.tensor,
    query_step: tl.tensor, key_step: tl.tensor, value_step: tl.tensor,
    ROWS: tl.constexpr, KEYS: tl.constexpr, KEY_WIDTH: tl.constexpr, VALUE_WIDTH: tl.constexpr,
) -> None:  # fmt: skip
    batch, split = tl.program_id(2).to(tl.int64), tl.program_id(1)
    own = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)  # a row times a width may pass 2**31
    across, along = tl.arange(0, KEY_WIDTH), tl.arange(0, VALUE_WIDTH)
    inside = (own[:, None] < rows) & (across[None, :] < key_width)
    q = tl.load(queries + batch * query_step + own[:, None] * key_width + across[None, :], inside, 0.0)
    total = tl.zeros((ROWS, VALUE_WIDTH), q.dtype)
    for start in range(split * span, tl.minimum(count, (split + 1) * span), KEYS):
        others = (start + tl.arange(0, KEYS)).to(tl.int64)
        present = others[:, None] < count
        k = tl.load(
            keys + batch * key_step + others[:, None] * key_width + across[None, :],
            present & (across[None, :] < key_width),
            0.0,
        )
        v = tl.load(
            values + batch * value_step + others[:, None] * value_width + along[None, :],
            present & (along[None, :] < value_width),
            0.0,
        )
        scores = tl.dot(q, tl.trans(k), input_precision="ieee", out_dtype=q.dtype)
        total = tl.dot(
            tl.maximum(scores, 0.0, tl.PropagateNan.ALL), v, total, input_precision="ieee", out_dtype=q.dtype
        )
    first = (batch * tl.num_programs(1) + split) * rows
    kept = (own[:, None] < rows) & (along[None, :] < value_width)
    tl.store(out + (first + own[:, None]) * value_width + along[None, :], total, kept)


def relu_attention(queries: Any, keys: Any, values: Any, tile: tuple[int, int, int, int] = (64, 64, 4, 2)) -> Any:
    """relu(queries keys') values, for arrays (batch, rows, width) whose batch may be 1.

    It works in float64, which these cards multiply faster than float32 once TF32 is off.
    """
    parts = [part.double().contiguous() for part in (queries, keys, values)]
    batch, rows, count = max(map(len, parts)), queries.shape[1], keys.shape[1]
    tiles = triton.cdiv(rows, tile[0])
    splits = max(1, min(8, 512 // (tiles * batch), count // 256))  # enough programs to fill the card
    out = parts[0].new_empty((batch, splits, rows, values.shape[2]))
    widths = keys.shape[2], values.shape[2]
    span = triton.cdiv(count, splits * tile[1]) * tile[1]
    with torch.cuda.device(queries.device):
        _attend[tiles, splits, batch](
            *parts, out, rows, count, *widths, span, *(part.stride(0) * (len(part) > 1) for part in parts),
            *tile[:2], *(max(16, triton.next_power_of_2(width)) for width in widths),
            num_warps=tile[2], num_stages=tile[3],
        )  # fmt: skip
    return (out.sum(1) if splits > 1 else out[:, 0]).to(queries.dtype)
