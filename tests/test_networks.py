import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
import xarray as xr
from helpers import changed
from huggingface_hub import try_to_load_from_cache
from scipy.stats import norm
from scores.probability import crps_for_ensemble

from heatward import Forecaster, HeatwardError, backtest
from heatward.forecast.models.best import fit_weights
from heatward.forecast.networks import training
from heatward.forecast.networks.published import PublishedNetwork, focal_loss
from heatward.forecast.networks.recipes import Recipe, level_weights, parse_recipe
from heatward.forecast.networks.residual import normal_crps

AS_OF = "2023-07-20"


@pytest.mark.parametrize(("stated", "count"), [(False, 773_996), (True, 983_628)])
def test_both_published_parameter_counts(stated, count):
    network = PublishedNetwork(stated=stated)
    assert sum(parameter.numel() for parameter in network.parameters()) == count
    network(torch.zeros(5, 14, 19)).view(5, 3, 4).sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_focal_loss_by_hand_and_as_cross_entropy():
    logits, levels = torch.randn(6, 3, 4), torch.randint(4, (6, 3))
    entropy = torch.nn.functional.cross_entropy(logits.view(-1, 4), levels.view(-1))
    assert focal_loss(logits, levels, 1, 0, torch.ones(3, 4)).item() == pytest.approx(
        entropy.item()
    )
    weights = torch.tensor([[1.0, 3, 5, 8]] * 3)
    even = focal_loss(torch.zeros(1, 3, 4), torch.tensor([[0, 1, 3]]), 0.5, 2, weights)
    assert even.item() == pytest.approx(0.5 * 4 * 0.75**2 * math.log(4))


def test_runs_by_name_and_settings():
    assert parse_recipe(["run3"]) == Recipe(alpha=0.75, gamma=3, weights="inverse", batch=16)
    assert parse_recipe(["run6", "batch=8"]) == Recipe(weights="sqrt", sampler="sqrt", batch=8)
    assert level_weights("sqrt", np.array([0] * 9 + [3])).tolist() == pytest.approx(
        [0.5, 0, 0, 1.5]
    )
    for wrong in ("run7", "batch=0", "batch=1.5", "colour=red", "sampler=yes"):
        with pytest.raises(HeatwardError, match=wrong.partition("=")[0]):
            parse_recipe([wrong])


def test_crps_matches_the_scores_library():
    ensemble = xr.DataArray(2 * norm.ppf((np.arange(1500) + 0.5) / 1500), dims="member")
    expected = float(crps_for_ensemble(ensemble, xr.DataArray(1.3), "member"))
    assert normal_crps(torch.tensor(1.3), torch.tensor(2.0)).item() == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("model", ["lstm", "lstm-focal:run6:epochs=3:batch=128"])
def test_an_interrupted_run_resumes_to_the_same_numbers(town, tmp_path, monkeypatch, model):
    monkeypatch.setattr("heatward.forecast.networks.published.WIDTH", 8)
    whole = Forecaster(model).fit(town, AS_OF)
    epoch, calls = training._Run.epoch, []

    def failing_once(run, random):
        calls.append(run.epochs_done)
        if len(calls) == 3:
            raise KeyboardInterrupt
        epoch(run, random)

    monkeypatch.setattr(training._Run, "epoch", failing_once)
    with pytest.raises(KeyboardInterrupt):
        Forecaster(model, checkpoint=tmp_path).fit(town, AS_OF)
    resumed = Forecaster(model, checkpoint=tmp_path).fit(town, AS_OF)
    assert calls[:4] == [0, 1, 2, 2]
    assert resumed.curves.equals(whole.curves)
    assert resumed.warn(town, AS_OF).equals(whole.warn(town, AS_OF))
    other = Forecaster(model, checkpoint=tmp_path, seed=1).fit(town, AS_OF)
    assert not other.curves.equals(whole.curves)


def test_train_resumes_after_being_killed(cli, simulated, tmp_path):
    simulated(years=1).write_csv(tmp_path / "town.csv")
    command = [
        "train",
        "town.csv",
        "-o",
        "m",
        "--scheme",
        "nws",
        "--model",
        "lstm-focal:epochs=8",
        "--curves",
        "c.csv",
    ]
    with subprocess.Popen(
        [Path(sys.executable).with_name("heatward"), *command], cwd=tmp_path
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("m.checkpoints/[!.]*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert "resuming after epoch" in cli(*command).stderr
    assert pl.read_csv(tmp_path / "c.csv")["epoch"].max() == 8


@pytest.mark.parametrize("scheme", ["local", "nws", "cma", "ehf"])
def test_lstm_is_sound_on_one_short_record_under_every_scheme(simulated, scheme):
    result = backtest(
        simulated(years=9, summer_tmax=33),
        "2023-01-01",
        model="lstm,auto",
        scheme=scheme,
        daily=True,
    )
    lstm, auto = (result.scores.filter(model=name)["rpss"] for name in ("lstm", "auto"))
    assert (lstm - auto).abs().max() < 0.03
    assert result.daily.filter(model="lstm")["tmin_p90"].is_finite().all()


def test_lstm_learns_what_the_regression_cannot(simulated):
    """Here tmax echoes the wind of five days before, which the regression does not see."""
    sites = []
    for number in range(6):
        weather = simulated(f"site{number}", years=14, seed=number)
        wind = pl.Series(np.random.default_rng(number).uniform(0, 8, len(weather)))
        sites.append(
            weather.with_columns(
                wind=wind,
                tmax=pl.col("tmax") + wind.shift(5, fill_value=4) - 4,
                tmin=pl.col("tmin") - 5,
            )
        )
    result = backtest(pl.concat(sites), "2021-01-01", model="lstm,auto")
    lstm, auto = (result.scores.filter(model=name)["rpss"][0] for name in ("lstm", "auto"))
    assert lstm > auto + 0.02
    attention = result.replays["lstm"].forecasts[0].prediction.daily["attention"]
    assert attention.sum(axis=1) == pytest.approx(1)


def test_blend_weights_follow_the_evidence_by_horizon():
    random = np.random.default_rng(0)
    scales = np.ones((3000, 3, 36))
    scales[:, 2, :3] = scales[:, 0, 3:] = 0.3
    weights = fit_weights(np.full((3, 3), 1 / 3), random.normal(size=scales.shape) * scales, scales)
    assert weights.argmax(axis=1).tolist() == [2, 0, 0]
    assert weights.sum(axis=1) == pytest.approx(1)


def test_best_names_its_members_and_says_when_one_is_missing(
    town, tmp_path, caplog, quick_training
):
    forecaster = Forecaster("best").fit(town, AS_OF)
    assert all(
        name in forecaster.warn(town, AS_OF)["notes"][0] for name in ("auto", "lstm", "chronos")
    )
    forecaster.save(tmp_path / "model")
    rows = Forecaster.load(tmp_path / "model", weights=tmp_path).warn(town, AS_OF)
    assert "chronos was not available" in rows["notes"][0]
    assert "without chronos" in caplog.text
    assert rows["level"].null_count() == 0


def test_missing_weights_stop_chronos_alone(town, tmp_path, caplog):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(HeatwardError, match="--weights"):
        backtest(town, "2023-01-01", model="chronos", weights=tmp_path)
    assert backtest(town, "2023-01-01", model="auto,chronos", weights=tmp_path).models == ["auto"]
    assert "Going on without chronos" in caplog.text


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
@pytest.mark.parametrize("model", ["lstm", "xgboost"])
def test_cuda_without_a_gpu_is_refused(town, model):
    with pytest.raises(HeatwardError, match="--device cpu"):
        Forecaster(model, device="cuda").fit(town)


def test_the_real_chronos_warns_of_a_heatwave(town):
    weights = try_to_load_from_cache("amazon/chronos-2", "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("Chronos-2's weights are not downloaded (hf download amazon/chronos-2)")
    hot = changed(town, "2023-07-16", AS_OF, tmax=37.0, tmin=27.0, dewpoint=24.0)
    bulletin = (
        Forecaster("chronos", weights=Path(weights).parent).fit(hot, AS_OF).bulletin(hot, AS_OF)
    )
    assert bulletin.warnings["level"][0] >= 1
    assert 33 < bulletin.daily["tmax_mean"][0] < 38
    assert (
        bulletin.daily["tmax_mean"][0]
        != Forecaster().fit(hot, AS_OF).outlook(hot, AS_OF)["tmax_mean"][0]
    )
