"""`calibrate` against R's dlnm (with `--rscript PATH`), and on simulated counts."""

import argparse
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import polars as pl
from sites import DATA, HEATWARD

import heatward

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from health_counts import flat_valley, health_counts, true_log_risk

RUNS = 200
PERCENTILES = [1, 10, 50, 90, 97.5, 99]
FITS = [
    ("chicago_nmmaps", "death", "temp", None),
    ("london_1993_2006", "death", "tmean", None),
    ("chicago_nmmaps", "resp", "temp", "1993-06-30"),
    ("london_1990_2012_by_age", "all_85plus", "tmean", None),
]


def against_r(rscript, name, outcome, exposure, until):
    file = DATA / "health" / f"{name}.csv"
    with tempfile.TemporaryDirectory() as folder:
        script, curve = Path(__file__).with_name("dlnm.R"), Path(folder) / "curve.csv"
        subprocess.run(
            [rscript, script, file, outcome, exposure, curve, *filter(None, [until])], check=True
        )
        theirs = pl.read_csv(curve)

    table = pl.read_csv(file, infer_schema_length=None, try_parse_dates=True)

    def fit():
        calibration = heatward.calibrate(table, outcome, exposure, until=until)
        return calibration.curve, calibration.fits[0].effect.least_risk

    # Neither side's time includes reading the file.
    seconds, (ours, least) = min(timeit.repeat(fit, number=1, repeat=5)), fit()
    gap = max(
        np.abs(
            np.interp(theirs["exposure"], ours["exposure"], ours[column]) / theirs[column] - 1
        ).max()
        for column in ("rr", "rr_low", "rr_high")
    )
    started = time.perf_counter()
    subprocess.run(
        [HEATWARD, "calibrate", file, "--outcome", outcome, "--exposure", exposure],
        capture_output=True,
    )
    print(
        f"{name} {outcome}: largest gap {gap:.4%}; least risk {least:.4f} "
        "against "
        f"{theirs['least'][0]:.4f}; {seconds:.3f} s against {theirs['seconds'][0]:.2f} s "
        f"(1/{theirs['seconds'][0] / seconds:.1f}); whole command "
        f"{time.perf_counter() - started:.2f} s"
    )


def covered(fit, log_risk):
    """Against the least risk that was found, and against a reference that is fixed beforehand."""
    exposure, hits = np.percentile(fit.effect.series.exposures, PERCENTILES), []
    for reference in (fit.effect.least_risk, 20.0):
        truth = np.exp(log_risk(exposure) - log_risk(np.array(reference)))
        _, low, high = fit.effect.curve.risk(exposure, reference)
        # At the reference itself the limits have no width.
        hits.append(np.where(exposure == reference, np.nan, (low <= truth) & (truth <= high)))
    return hits


def in_summer(table):
    return table.filter(pl.col("date").dt.month().is_between(6, 9))


def regions(seed, heats):
    return pl.concat(
        health_counts(100 * seed + n, 6, 3 * 1.5**n, heat).with_columns(region=pl.lit(str(n)))
        for n, heat in enumerate(heats)
    )


def simulated():
    def fits(table, runs=RUNS):
        return [
            fit
            for seed in range(runs)
            for fit in heatward.calibrate(table(seed), "deaths", "tmean").fits
        ]

    for name, found in {
        "60 deaths a day": fits(health_counts),
        "flat valley": fits(lambda seed: health_counts(seed, log_risk=flat_valley)),
        "2 a day": fits(lambda seed: health_counts(seed, daily=2)),
        "summers only": fits(lambda seed: in_summer(health_counts(seed))),
        "8 pooled regions": fits(lambda seed: regions(seed, [1] * 8), 50),
    }.items():
        truth = flat_valley if name == "flat valley" else true_log_risk
        hits, fixed = np.array([covered(fit, truth) for fit in found]).swapaxes(0, 1)
        print(
            f"{name}: limits cover {np.nanmean(hits):.1%} ({np.nanmean(fixed):.1%} against 20 °C); "
            f"at percentiles {PERCENTILES}: {np.nanmean(hits, axis=0).round(3)}"
        )
    for name, found in {
        "cold effect only": fits(lambda seed: health_counts(seed, heat=0)),
        "no effect at all": fits(lambda seed: health_counts(seed, log_risk=lambda t, _: 0 * t)),
        "2 a day": fits(lambda seed: health_counts(seed, daily=2, heat=0)),
        "summers only": fits(lambda seed: in_summer(health_counts(seed, heat=0))),
        "8 pooled regions, each": fits(lambda seed: regions(seed, [0] * 8), 50),
    }.items():
        print(
            f"no heat effect, {name}: a scheme in "
            f"{np.mean([fit.verdict == 'calibrated' for fit in found]):.1%}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript")
    rscript = parser.parse_args().rscript
    for fit in FITS if rscript else ():
        against_r(rscript, *fit)
    simulated()
