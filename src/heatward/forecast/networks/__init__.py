"""PyTorch networks and their training. Importing any module here needs the torch extra."""

from heatward.errors import needs_extra

with needs_extra("torch"):
    import torch  # noqa: F401
