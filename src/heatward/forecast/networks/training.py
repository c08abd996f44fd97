"""One seeded training loop, with early stopping and checkpoints, for every network."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from heatward import storage
from heatward.arrays import Floats, Ints
from heatward.errors import HeatwardError
from heatward.forecast.models.base import Settings
from heatward.forecast.networks.device import Arrays, find_device, to_arrays, to_tensors
from heatward.progress import track

log = logging.getLogger(__name__)
CHECKPOINT_KIND, CHECKPOINT_VERSION = "checkpoint", 1
VALIDATION_BATCH = 2048
# The loss of a network on some rows of the data, which are given as tensors on its device.
Loss = Callable[[Any, Sequence[Tensor], Tensor], Tensor]


@dataclass(frozen=True)
class Plan:
    """`plateau` is the patience of ReduceLROnPlateau."""

    epochs: int
    patience: int
    batch: int
    learning_rate: float
    weight_decay: float
    plateau: int


@dataclass(frozen=True)
class Task:
    """Each epoch draws `draws` rows by `chances`, or without them shuffles the training rows."""

    name: str
    build: Callable[[], nn.Module]
    loss: Loss
    data: Sequence[np.ndarray]
    training: Ints
    validation: Ints
    chances: Floats | None = None
    draws: int | None = None


@dataclass
class Trained:
    """The weights of the best epoch, and each epoch's losses."""

    weights: Arrays
    best_loss: float = np.inf
    stale_epochs: int = 0
    curves: dict[str, list[float]] = field(
        default_factory=lambda: {"training": [], "validation": []}
    )


def train(task: Task, plan: Plan, settings: Settings, seed: int) -> Trained:
    device = find_device(settings.device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        run = _Run(task, plan, device)
        checkpoint = _checkpoint_path(task, plan, seed, settings.checkpoint)
        if checkpoint and checkpoint.exists():
            run.restore(storage.load(checkpoint, CHECKPOINT_KIND, CHECKPOINT_VERSION))
            log.info("%s: resuming after epoch %d.", task.name, run.epochs_done)
        for epoch in track(range(run.epochs_done, plan.epochs), task.name):
            if run.result.stale_epochs >= plan.patience:
                break
            # Each epoch has its own seed, so that a resumed run repeats an unbroken one.
            run.epoch(np.random.default_rng([seed, epoch]))
            if checkpoint:
                storage.save(checkpoint, CHECKPOINT_KIND, CHECKPOINT_VERSION, run.snapshot())
    return run.result


def _checkpoint_path(task: Task, plan: Plan, seed: int, folder: str | None) -> Path | None:
    """Named by everything that shapes the run, so that other data never resume it."""
    if folder is None:
        return None
    digest = hashlib.sha256(repr((task.name, plan, seed, task.draws)).encode())
    for array in (*task.data, task.training, task.validation):
        digest.update(array.tobytes())
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HeatwardError(f"Cannot keep checkpoints in {folder}: {error.strerror}.") from None
    return Path(folder, f"{digest.hexdigest()[:24]}.checkpoint")


class _Run:
    def __init__(self, task: Task, plan: Plan, device: torch.device) -> None:
        self.task, self.plan, self.device = task, plan, device
        self.network = task.build().to(device)
        self.data = [torch.tensor(array, device=device) for array in task.data]
        self.optimiser = torch.optim.AdamW(
            self.network.parameters(),
            plan.learning_rate,
            weight_decay=plan.weight_decay,
            fused=True,
        )
        self.schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimiser, factor=0.5, patience=plan.plateau
        )
        self.result = Trained(to_arrays(self.network.state_dict()))

    @property
    def epochs_done(self) -> int:
        return len(self.result.curves["training"])

    def epoch(self, random: np.random.Generator) -> None:
        task, result = self.task, self.result
        torch.manual_seed(int(random.integers(2**31)))
        if task.chances is None:
            order = random.permutation(task.training)
        else:
            order = random.choice(
                task.training, task.draws or len(task.training), p=task.chances / task.chances.sum()
            )
        self.network.train()
        total = torch.zeros((), device=self.device)
        for rows in torch.tensor(order, device=self.device).split(self.plan.batch):
            self.optimiser.zero_grad()
            loss = task.loss(self.network, self.data, rows)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            total += loss.detach() * len(rows)
        validation = self._validation_loss()
        self.schedule.step(validation)
        result.curves["training"].append(total.item() / len(order))
        result.curves["validation"].append(validation)
        result.stale_epochs += 1
        if validation < result.best_loss:
            result.weights = to_arrays(self.network.state_dict())
            result.best_loss, result.stale_epochs = validation, 0

    def _validation_loss(self) -> float:
        self.network.eval()
        batches = torch.tensor(self.task.validation, device=self.device).split(VALIDATION_BATCH)
        with torch.no_grad():
            total = sum(
                float(self.task.loss(self.network, self.data, rows)) * len(rows) for rows in batches
            )
        return total / len(self.task.validation)

    def snapshot(self) -> dict[str, Any]:
        optimiser = self.optimiser.state_dict()
        return {
            "result": self.result,
            "weights": to_arrays(self.network.state_dict()),
            "moments": {
                str(number): to_arrays(state) for number, state in optimiser["state"].items()
            },
            "groups": optimiser["param_groups"],
            "schedule": self.schedule.state_dict(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.result = storage.rebuild(Trained, snapshot["result"])
        self.network.load_state_dict(to_tensors(snapshot["weights"]))
        moments = {int(number): to_tensors(state) for number, state in snapshot["moments"].items()}
        self.optimiser.load_state_dict({"state": moments, "param_groups": snapshot["groups"]})
        self.schedule.load_state_dict(snapshot["schedule"])
