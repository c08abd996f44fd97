"""Where networks run, and their weights as plain arrays that any device can load."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch

from heatward.errors import HeatwardError

Arrays = dict[str, np.ndarray]


def find_device(asked: str) -> torch.device:
    if asked == "cuda" and not torch.cuda.is_available():
        raise HeatwardError(
            "--device cuda was asked for, but PyTorch finds no GPU. Use --device cpu."
        )
    return torch.device("cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Tiny networks gain nothing from more, and their results then do not depend on the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def to_arrays(tensors: Mapping[str, torch.Tensor]) -> Arrays:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def to_tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
