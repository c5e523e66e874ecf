"""`attnproof.experiment`: trains a figure's transformers, measures them beside the constructed ones, and plots."""

from __future__ import annotations

import importlib.util
import os
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from attnproof.numeric.forward.arrays import on_device
from attnproof.numeric.storage import metadata_of
from attnproof.reports.display import losses
from attnproof.reports.display.losses import Loss
from attnproof.reports.display.templating import file_stems
from attnproof.symbolic.kernel.errors import InputError

from ..system.files import require_own, require_own_figure, write_all, write_atomically
from ..system.processes import cores, started

if TYPE_CHECKING:
    from attnproof.numeric.training.trainer import Recipe

    from .designs import Trial

SECONDS_BETWEEN_CHECKPOINTS, SECONDS_BETWEEN_REPORTS = 5.0, 2.0
CONSTRUCTED_LENGTHS = 4  # a constructed network serves one length, so along a curve it is built for a few
_TEST_SEED = 4_294_513_151  # torch keeps 32 bits of a seed, and no block of a training run gets these


def _steps_in(path: Path, recipe: Recipe) -> int:
    from attnproof.numeric.training.trainer import FORMAT, VERSION, describe

    if not path.exists():
        return 0
    about = metadata_of(path)
    if about.get("format") != FORMAT or about.get("version") != str(VERSION):
        raise InputError(f"{path} is not a checkpoint that this attnproof reads, so it is left alone")
    if about.get("recipe") != describe(recipe):
        raise InputError(f"{path} is from another preset, seed or number of steps; choose another folder")
    return int(about["steps"])


def _resumed(recipe: Recipe, path: Path, device: str) -> Any:
    import safetensors.torch

    from attnproof.numeric.training.trainer import Trainer

    trainer = Trainer(recipe, device)
    if steps := _steps_in(path, recipe):
        trainer.restore(safetensors.torch.load_file(path), steps)
    return trainer


def _train(recipe: Recipe, path: Path, device: str) -> None:
    import torch

    torch.set_num_threads(1)  # each core trains a transformer of its own, and the result is the same on any number
    trainer, saved = _resumed(recipe, path, device), time.monotonic()
    for loss in trainer.blocks():
        if not np.isfinite(loss):
            raise InputError(f"the training of {path.stem} diverged at step {trainer.done}; try another seed")
        if trainer.done == recipe.steps or time.monotonic() > saved + SECONDS_BETWEEN_CHECKPOINTS:
            write_atomically(path, trainer.checkpoint())
            saved = time.monotonic()


def _train_all(paths: Mapping[Path, Recipe], device: str, progress: Callable[[str], object]) -> None:
    left = [path for path, recipe in paths.items() if _steps_in(path, recipe) < recipe.steps]
    left.sort(key=lambda path: -paths[path].steps * len(paths[path].tasks))
    jobs = 2 * cores() - 1 if device == "cpu" else 1  # so that no core waits for a last, odd one
    with started(_train, [(paths[path], path, device) for path in left], jobs, "spawn") as futures:
        running = set(futures)
        while running:
            done, running = wait(running, SECONDS_BETWEEN_REPORTS)
            for future in done:
                future.result()
            steps = sum(_steps_in(path, recipe) for path, recipe in paths.items())
            progress(f"trained {steps:,} of {sum(recipe.steps for recipe in paths.values()):,} steps")


def _measure(panel: str, trial: Trial, models: Mapping[str, Any], tests: int) -> Iterator[Loss]:
    import torch

    from attnproof.numeric.training.trainer import predictions

    task, problems = trial.task, trial.task.draw(tests, torch.Generator().manual_seed(_TEST_SEED))
    x, y = (part.double().numpy() for part in problems[:2])

    def loss(name: str, kind: str, examples: int, found: np.ndarray) -> Loss:
        each = (found >= 0.5) != y[:, examples] if task.classifies else (found - y[:, examples]) ** 2
        return Loss(panel, task.name, name, kind, examples, float(each.mean()), float(each.std(ddof=1) / tests**0.5))

    lengths = [task.N]
    for name in trial.trained:
        found = predictions(models[name], problems).double().numpy() + 0.5 * task.classifies  # from logits
        lengths = list(range(task.N + 1 - found.shape[1], task.N + 1))[-task.N :]
        yield from (loss(name, "trained", n, found[:, n - task.N - 1]) for n in lengths)
    for name, kind, predict in trial.methods:
        some = lengths[::-1][:: max(len(lengths) // CONSTRUCTED_LENGTHS, 1)][::-1] if kind == "constructed" else lengths
        yield from (
            loss(name, kind, n, predict(x[:, :n], y[:, :n], x[:, n])) for n in some if n > 1 or kind == "baseline"
        )


def experiment(
    name: str,
    folder: str | os.PathLike[str],
    *,
    preset: str = "cpu",
    device: str = "auto",
    seed: int = 0,
    steps: int | None = None,
    tests: int | None = None,
    progress: Callable[[str], object] | None = None,
) -> losses.Experiment:
    """Writes NAME.pdf, NAME.csv and checkpoints to the folder. Run it again to resume."""
    if importlib.util.find_spec("torch") is None:
        raise InputError("an experiment needs torch: install attnproof with its [torch] extra")
    from .designs import FIGURES, PRESETS

    if name not in FIGURES or preset not in PRESETS:
        raise InputError(f"the experiments are {', '.join(FIGURES)}, and the presets are {', '.join(PRESETS)}")
    if not (0 <= seed < 1000 and (steps is None or steps >= 1) and (tests is None or 2 <= tests <= 100_000)):
        raise InputError("the seed is from 0 to 999, the steps from 1, and the test prompts from 2 to 100,000")
    arrays, target, report = on_device(device), Path(folder), progress or (lambda message: None)
    place, figure = str(getattr(arrays, "device", "cpu")), FIGURES[name](PRESETS[preset])
    require_own(target / f"{name}.csv", losses.HEADER)
    require_own_figure(target / f"{name}.pdf")
    write_all(target / "checkpoints", {})
    stems = file_stems([f"{name} {preset} {model}" for model in figure.recipes])
    paths = {
        model: target / "checkpoints" / f"{stems[f'{name} {preset} {model}']}.safetensors" for model in figure.recipes
    }
    recipes = {model: replace(r, seed=seed, steps=steps or r.steps) for model, r in figure.recipes.items()}
    _train_all({paths[model]: recipe for model, recipe in recipes.items()}, place, report)
    models = {model: _resumed(recipe, paths[model], "cpu").model.to(place) for model, recipe in recipes.items()}
    measured: list[Loss] = []
    for panel, trials in figure.panels.items():
        report(f"measuring {panel}")
        measured += (row for trial in trials for row in _measure(panel, trial, models, tests or PRESETS[preset].tests))
    trained_on = arrays.name.partition(" on ")[2] or "cpu"
    found = losses.Experiment(
        name, preset, f"trained in float32 on {trained_on}; the others run in float64 on cpu", measured
    )
    write_atomically(target / f"{name}.csv", found.to_csv().encode())
    write_atomically(target / f"{name}.pdf", found.to_pdf())
    return found
