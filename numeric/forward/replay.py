"""Replays a repeated call on a CUDA device as one graph. A deep, narrow network is otherwise all launches."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

MOST_LAYERS = 10_000
MOST_ENTRIES = 1 << 24  # in the data; beyond this the kernels outlast their launches
_TURN = threading.RLock()  # a process captures one graph at a time, and a graph has one set of inputs


@cache
def capture_stream(device: Any) -> Any:
    """torch's own is on the device that captured first, and records nothing that runs on another."""
    import torch

    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]


@contextmanager
def capturing(device: Any) -> Iterator[Any]:
    """The graph of what the block launches. Other threads, such as a data loader's, may use the card meanwhile."""
    import torch

    with _TURN, torch.cuda.device(device):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=capture_stream(device), capture_error_mode="thread_local"):
            yield graph


class Replay:
    """Only the latest shapes are kept, since a graph holds its memory."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._captured: tuple[Any, dict[str, Any], Any] | None = None

    @staticmethod
    def suits(data: Mapping[str, Any], layers: int) -> bool:
        tensors = list(data.values())
        if not tensors or not all(getattr(value, "is_cuda", False) and not value.requires_grad for value in tensors):
            return False
        import torch

        small = layers <= MOST_LAYERS and 0 < sum(value.numel() for value in tensors) <= MOST_ENTRIES
        return small and not torch.cuda.is_current_stream_capturing()

    def __call__(self, run: Callable[[Mapping[str, Any]], Any], data: Mapping[str, Any], label: Hashable) -> Any:
        import torch

        device = next(iter(data.values())).device
        caller = threading.get_ident(), torch.cuda.current_stream(device).cuda_stream
        key = (label, caller, *((name, value.shape, value.dtype) for name, value in data.items()))
        with _TURN, torch.cuda.device(device):
            if key != self._key:  # the first call also makes the constants, which a capture could not copy over
                self._key = self._captured = None
                output, self._key = run(data), key
                return output
            if self._captured is None:
                inputs = {name: value.clone() for name, value in data.items()}
                with capturing(device) as graph:
                    output = run(inputs)
                self._captured = graph, inputs, output
            graph, inputs, output = self._captured
            for name, value in data.items():
                inputs[name].copy_(value)
            graph.replay()
            return output.clone()
