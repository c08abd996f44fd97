"""Chronos-2, a pretrained general forecaster, as a source of daily distributions."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from heatward.arrays import Floats, Ints
from heatward.errors import WeightsUnavailableError, needs_extra
from heatward.forecast.features import Features
from heatward.forecast.models.base import Settings
from heatward.forecast.models.refined import Refiner
from heatward.forecast.networks.device import find_device
from heatward.forecast.outlook import Outlook
from heatward.forecast.regression import LEADS
from heatward.forecast.site import History
from heatward.progress import track

HUB_NAME = "amazon/chronos-2"
CONTEXT_DAYS = 2560
# Where yellow is further than this above the season's mean, in standard deviations, `auto` serves.
OUT_OF_REACH = 2.8


@cache
def load_pipeline(source: str, device: torch.device) -> Any:
    with needs_extra("chronos"):
        from chronos import Chronos2Pipeline
        from transformers.utils import logging as transformers_logging

    transformers_logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    # Half precision is three times as fast on processors that have it, and slow elsewhere.
    half = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    try:
        pipeline = Chronos2Pipeline.from_pretrained(
            source,
            dtype=torch.bfloat16 if half else torch.float32,
            use_safetensors=True,
        )
    except Exception as error:  # the hub, its HTTP client and the file readers share no base class
        raise WeightsUnavailableError(
            f"Chronos-2's weights could not be loaded from {source} "
            f"({type(error).__name__}). "
            "Download them from huggingface.co and name their folder with --weights."
        ) from error
    pipeline.model.to(device)
    return pipeline


def forecast_quantiles(pipeline: Any, context: Floats) -> Floats:
    """[quantile, lead]. One series a call: in half precision, batching would change the result."""
    return pipeline.predict([context.astype(np.float32)], LEADS)[0][0].float().cpu().numpy()


class Pretrained(Refiner):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        weights = settings.weights
        if weights and not Path(weights, "config.json").is_file():
            raise WeightsUnavailableError(
                f"--weights {weights} is not a folder with Chronos-2's config.json and "
                "model.safetensors."
            )
        self.pipeline = load_pipeline(weights or HUB_NAME, find_device(settings.device))

    def refine(self, history: History, features: Features, rows: Ints, outlook: Outlook) -> Outlook:
        thresholds, climate, record = history.site.thresholds, outlook.climate, history.record
        start = np.array(thresholds.heat_starts_c)
        in_season = (
            climate.score(thresholds.variable, outlook.days, start).min(axis=1) < OUT_OF_REACH
        )
        levels = np.array(self.pipeline.quantiles)
        central = (levels > 0.09) & (levels < 0.91)
        centre, scale = outlook.centre.copy(), outlook.scale.copy()
        for row in track(
            np.flatnonzero(in_season & np.isfinite(features.score[rows])),
            f"Chronos-2 at {history.name}",
        ):
            end = outlook.origins[row] - record.first + 1
            quantiles = forecast_quantiles(
                self.pipeline, record[outlook.variable][max(end - CONTEXT_DAYS, 0) : end]
            )
            scores = climate.score(outlook.variable, outlook.days[row], quantiles[central])
            centre[row], scale[row] = (
                scores.mean(axis=0),
                np.maximum(np.ptp(scores, axis=0) / 2.563, 0.05),
            )
        return replace(outlook, centre=centre, scale=scale)
