"""The paper's figures: which transformers are trained, and what each is measured on and against."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from attnproof.numeric.training.tasks import Task
from attnproof.numeric.training.trainer import Recipe

from . import rivals
from .rivals import Method


@dataclass(frozen=True)
class Preset:
    d: int
    N: int
    noisy_N: int
    sparse_N: int
    sparsity: int
    noises: tuple[float, float]
    mixed_noises: tuple[float, ...]  # those that the selecting transformer is trained on
    encoder: Recipe
    sparse_encoder: Recipe
    decoder: Recipe
    tests: int


_SMALL = Recipe((), steps=12_000, size=32, layers=4, rate=2e-3, decays=True)
_FULL = Recipe((), steps=300_000)
PRESETS = {
    "cpu": Preset(
        4, 12, 8, 3, 1, (0.1, 1.0), (0.1, 1.0), _SMALL, replace(_SMALL, hint=0.1),
        replace(_SMALL, heads=4, batch=32, steps=14_000), 3200,
    ),
    "paper": Preset(
        20, 40, 20, 10, 3, (0.1, 0.5), (0.1, 0.25, 0.5, 1.0), _FULL,
        replace(_FULL, steps=2_000_000, rate=1e-3, hint=0.1), replace(_FULL, heads=8), 6400,
    ),
}  # fmt: skip


class Trial(NamedTuple):
    """Methods, and trained transformers by name, on one task."""

    task: Task
    methods: list[Method]
    trained: list[str]


class Figure(NamedTuple):
    recipes: dict[str, Recipe]
    panels: dict[str, list[Trial]]  # a panel of two trials plots one loss against the other


def _noisy(preset: Preset, noise: float, N: int) -> Task:
    return Task(f"noise {noise:g}", preset.d, N, noise)


def _mixed_noise(preset: Preset, recipe: Recipe, N: int) -> tuple[dict[str, Recipe], list[Trial]]:
    tasks = [_noisy(preset, noise, N) for noise in preset.noises]
    recipes = {f"TF {task.name}": replace(recipe, tasks=(task,)) for task in tasks}
    recipes["TF mixed noise"] = replace(recipe, tasks=tuple(_noisy(preset, noise, N) for noise in preset.mixed_noises))
    methods = [*map(rivals.ridge, preset.noises), rivals.selecting_network(preset.noises)]
    return recipes, [Trial(task, methods, list(recipes)) for task in tasks]


def _mixed_labels(preset: Preset, recipe: Recipe) -> tuple[dict[str, Recipe], list[Trial]]:
    tasks = Task("regression", preset.d, preset.N), Task("classification", preset.d, preset.N, classifies=True)
    recipes = {f"TF {task.name}": replace(recipe, tasks=(task,)) for task in tasks}
    recipes["TF mixed labels"] = replace(recipe, tasks=tasks)
    regressions = [rivals.least_squares, rivals.averaging, rivals.neighbours]
    methods = regressions, [*map(rivals.for_classes, regressions), rivals.logistic]
    return recipes, [
        Trial(t, [*own, rivals.adaptive_network], list(recipes)) for t, own in zip(tasks, methods, strict=True)
    ]


def figure_3(preset: Preset) -> Figure:
    noise_recipes, noise = _mixed_noise(preset, preset.encoder, preset.noisy_N)
    label_recipes, labels = _mixed_labels(preset, preset.encoder)
    sparse = Task("sparse", preset.d, preset.sparse_N, sparsity=preset.sparsity)
    plain = [rivals.least_squares, rivals.averaging, rivals.neighbours]
    own = {
        labels[0].task: [*plain, rivals.ridge_network(0)],
        **{t.task: [*plain, *map(rivals.ridge, preset.noises), rivals.ridge_network(t.task.noise)] for t in noise},
        sparse: [*plain, *map(rivals.lasso, (1, 0.1, 0.01, 0.001)), rivals.lasso_network(0.1)],
        labels[1].task: [*map(rivals.for_classes, plain), rivals.logistic, rivals.logistic_network],
    }
    panels = {task.name: [Trial(task, methods, [f"TF {task.name}"])] for task, methods in own.items()}
    recipes = noise_recipes | label_recipes | {"TF sparse": replace(preset.sparse_encoder, tasks=(sparse,))}
    return Figure(recipes, panels | {"mixed noise": noise, "mixed labels": labels})


def figure_2(preset: Preset) -> Figure:
    recipes, trials = _mixed_noise(preset, preset.decoder, preset.N)
    return Figure(recipes, {"mixed noise": trials})


def figure_5(preset: Preset) -> Figure:
    recipes, trials = _mixed_labels(preset, preset.decoder)
    return Figure(recipes, {"mixed labels": trials})


FIGURES = {"figure-2": figure_2, "figure-3": figure_3, "figure-5": figure_5}
