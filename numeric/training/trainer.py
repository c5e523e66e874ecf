"""Trains one transformer with Adam. A run that is resumed from its checkpoint ends where an unbroken one does."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from ..forward.replay import capture_stream, capturing
from .architectures import Transformer
from .tasks import Problems, Task

FORMAT, VERSION = "attnproof-checkpoint", 1
BLOCK = 50  # steps whose data is drawn at once, from a seed of its own
HINTED_TOKENS = 5


@dataclass(frozen=True)
class Recipe:
    """Each step takes one batch from each task. `hint` weighs the paper's loss (41), which asks the tokens for w."""

    tasks: tuple[Task, ...]
    steps: int
    size: int = 64
    layers: int = 12
    heads: int | None = None
    batch: int = 64
    rate: float = 1e-4
    decays: bool = False  # whether the rate falls linearly to 0
    hint: float = 0.0
    seed: int = 0

    def model(self) -> Transformer:
        with torch.random.fork_rng([]), torch.device("cpu"):
            torch.default_generator.manual_seed(self.seed)  # `torch.manual_seed` would also reset the cards' generators
            return Transformer(self.tasks[0].d, self.size, self.layers, self.heads)

    def loss(self, model: Callable[..., tuple[Tensor, Tensor]], problems: Problems) -> Tensor:
        predictions, hidden = model(problems.x, problems.y)
        labels = problems.y[:, -predictions.shape[1] :]
        parts = [
            (functional.binary_cross_entropy_with_logits if task.classifies else functional.mse_loss)(ours, theirs)
            for task, ours, theirs in zip(
                self.tasks, torch.split(predictions, self.batch), torch.split(labels, self.batch), strict=True
            )
        ]
        total = sum(parts[1:], parts[0]) / len(parts)
        if self.hint:
            guesses = hidden[:, :HINTED_TOKENS, -problems.w.shape[1] :]
            total = total + self.hint * (guesses - problems.w[:, None]).square().sum(2).mean()
        return total

    def block(self, number: int, device: torch.device) -> Problems:
        """With one more axis in front, for the step."""
        generator = torch.Generator(device).manual_seed(self.seed * 10**9 + number + 1)
        drawn = [task.draw(BLOCK * self.batch, generator) for task in self.tasks]
        return Problems(
            *(torch.cat([part.unflatten(0, (BLOCK, -1)) for part in parts], 1) for parts in zip(*drawn, strict=True))
        )


class Trainer:
    """On CUDA a step is replayed as one graph, which spares the launch of some thousand small kernels."""

    def __init__(self, recipe: Recipe, device: str) -> None:
        self.recipe, self.device, self.done = recipe, torch.device(device), 0
        self.model, self._rate = recipe.model().to(device), torch.tensor(recipe.rate, device=device)
        on_gpu = self.device.type == "cuda"
        self._optimiser = torch.optim.Adam(self.model.parameters(), self._rate, fused=True, capturable=on_gpu)
        self._problems = Problems(*(part[0].clone() for part in recipe.block(0, self.device)))
        self._loss = recipe.loss
        self._run = self._captured() if on_gpu else self._step

    def _step(self) -> Tensor:
        self._optimiser.zero_grad()
        loss = self._loss(self.model, self._problems)
        loss.backward()  # type: ignore[no-untyped-call]
        self._optimiser.step()
        return loss.detach()

    def _captured(self) -> Callable[[], Tensor]:
        """Capture needs a few steps first, and these are undone."""
        device = self._rate.device  # with its index
        stream = capture_stream(device)
        stream.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.stream(stream):
            for _ in range(3):
                self._step()
        with capturing(device) as graph:
            loss = self._step()
        self.model.load_state_dict(self.recipe.model().state_dict())
        for moments in self._optimiser.state.values():
            for moment in moments.values():
                moment.zero_()

        def replay() -> Tensor:
            graph.replay()
            return loss

        return replay

    def blocks(self) -> Iterator[float]:
        """Trains to the end. After each block it gives the mean loss, and a checkpoint may be taken."""
        while self.done < self.recipe.steps:
            block, count = self.recipe.block(self.done // BLOCK, self.device), min(BLOCK, self.recipe.steps - self.done)
            self._rate.fill_(self.recipe.rate * (1 - self.recipe.decays * self.done / self.recipe.steps))
            total = torch.zeros((), device=self.device)
            for step in range(count):
                torch._foreach_copy_(list(self._problems), [part[step] for part in block])
                total += self._run()
            self.done += count
            yield float(total) / count

    def _tensors(self) -> dict[str, Tensor]:
        found = {f"model.{name}": value.data for name, value in self.model.named_parameters()}
        for name, parameter in self.model.named_parameters():
            moments = self._optimiser.state[parameter]
            if not moments:
                moments.update(step=torch.zeros((), device=self.device))
                moments.update(exp_avg=torch.zeros_like(parameter), exp_avg_sq=torch.zeros_like(parameter))
            found |= {f"adam.{kind}.{name}": moment for kind, moment in moments.items()}
        return found

    def checkpoint(self) -> bytes:
        about = {"format": FORMAT, "version": str(VERSION), "steps": str(self.done), "recipe": describe(self.recipe)}
        return safetensors.torch.save({name: value.cpu() for name, value in self._tensors().items()}, about)

    def restore(self, tensors: Mapping[str, Tensor], steps: int) -> None:
        for name, value in self._tensors().items():
            value.copy_(tensors[name])  # in place, since a graph holds the addresses
        self.done = steps


def describe(recipe: Recipe) -> str:
    return json.dumps(asdict(recipe), sort_keys=True)


def predictions(model: Transformer, problems: Sequence[Tensor]) -> Tensor:
    """Of shape (batch, 1) for the encoder, and (batch, N + 1) for the decoder."""
    device = next(model.parameters()).device
    with torch.no_grad():
        chunks = zip(*(torch.split(part, 512) for part in problems[:2]), strict=True)
        return torch.cat([model(x.to(device), y.to(device))[0].cpu() for x, y in chunks])
