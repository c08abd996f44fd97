"""Learn each day, from errors already known, how to correct and how far to trust a forecast.

Arrays are [site, as_of, day - 1], on consecutive as_of days. Evidence fades with each new case and
not with time, so that what one summer taught survives the winter.
"""

from dataclasses import dataclass

import numpy as np

from heatward.arrays import Floats, Ints, zero_filled
from heatward.weather.runs import MAX_LEAD

_LEADS = np.arange(MAX_LEAD + 1)
# What forecasts are usually worth, by lead: their weight against the history alone, and the share
# of its error variance that they leave. Beyond a week these are cautious guesses.
PRIOR_WEIGHT = np.interp(_LEADS, [0, 3, 6, 10, 14, 21, 35], [0.85, 0.85, 0.7, 0.4, 0.2, 0.08, 0.03])
PRIOR_VARIANCE = np.interp(_LEADS, [0, 2, 6, 10, 14, 21], [0.45, 0.4, 0.65, 0.88, 0.97, 1])
BIAS_HALF_LIFE, WEIGHT_HALF_LIFE, VARIANCE_HALF_LIFE = 25, 90, 50
BIAS_PRIOR_DAYS, LEAD_BIAS_PRIOR_DAYS, VARIANCE_PRIOR_DAYS, SPREAD_PRIOR_DAYS = 4, 40, 15, 60
# In days of evidence: for the forecast's weight, then for each lesser input.
WEIGHT_PRIOR_DAYS, OTHERS_PRIOR_DAYS = 20.0, 110.0
POOLED_SITES = 4
COOL_CASE = 0.1
LATELY_HALF_LIFE = 20


def _fade(half_life: float, updated: Floats) -> Floats:
    return 1 - updated * (1 - 0.5 ** (1 / half_life))


def running_bias(forecast: Floats, observed: Floats) -> Floats:
    """Each as_of's estimate of observed less forecast: the site's, plus a part for each lead."""
    sites, times, days = forecast.shape
    errors = _matured(observed - forecast)
    known, errors = np.isfinite(errors), zero_filled(errors)
    total, count, bias = np.zeros((sites, days)), np.zeros((sites, days)), np.zeros(forecast.shape)
    nearness = 0.6 ** np.arange(days)  # the first days show a bias best
    for time in range(times):
        kept = _fade(BIAS_HALF_LIFE, known[:, time].any(axis=1, keepdims=True))
        total, count = kept * total + errors[:, time], kept * count + known[:, time]
        own_total, own_count = total @ nearness, count @ nearness
        others = (own_total.sum() - own_total) / (
            own_count.sum() - own_count + 50 * BIAS_PRIOR_DAYS
        )
        site = ((own_total + BIAS_PRIOR_DAYS * others) / (own_count + BIAS_PRIOR_DAYS))[:, None]
        bias[:, time] = site + (total - site * count) / (count + LEAD_BIAS_PRIOR_DAYS)
    return bias


def _matured(cases: np.ndarray) -> np.ndarray:
    """Move each case from the day it was forecast to the day its outcome became known."""
    moved = np.full_like(cases, np.nan)
    for day in range(min(cases.shape[2], cases.shape[1] - 1)):
        moved[:, day + 1 :, day] = cases[:, : -day - 1, day]
    return moved


def latest_error(forecast: Floats, observed: Floats) -> Floats:
    """[site, as_of, 1]: the error on as_of itself of the forecast made the day before."""
    return _matured(observed - forecast)[..., :1]


@dataclass(frozen=True)
class Fused:
    """In units of the history's spread: the move of the centre, and the variance left."""

    shift: Floats
    variance: Floats
    trust: Floats


def learn_weights(
    inputs: Floats, outcome: Floats, lead: Ints, spread: Floats, warmth: Floats, handicap: Floats
) -> Fused:
    """Bayesian regression for each site and true lead, whose prior is what the other sites show.

    `inputs[..., 0]` is the forecast less the history's centre; `outcome` the same for what came.
    Cases count by their `warmth`, as a forecast that is good in winter may not be in humid heat.
    `handicap` is 1 for a site's variable that the forecast gives only indirectly, else 0.
    """
    sites, times, _, width = inputs.shape
    leads = int(lead.max()) + 1
    prior = np.zeros((sites, leads, width))
    prior[..., 0] = PRIOR_WEIGHT[:leads] * (1 - 0.15 * handicap[:, None])
    prior_variance = PRIOR_VARIANCE[:leads] + 0.25 * handicap[:, None] * (
        1 - PRIOR_VARIANCE[:leads]
    )
    penalty = np.diag([WEIGHT_PRIOR_DAYS] + [OTHERS_PRIOR_DAYS] * (width - 1))
    covered, inputs = np.isfinite(inputs[..., 0]), zero_filled(inputs)
    products, moments = np.zeros((sites, leads, width, width)), np.zeros((sites, leads, width, 1))
    # Cases, squared errors, squared spreads, and the two sums that regress the one on the other.
    tally = np.zeros((5, sites, leads))
    fused = Fused(np.full(outcome.shape, np.nan), np.ones(outcome.shape), np.zeros(outcome.shape))
    usual_variance, relative_spread = np.ones(outcome.shape), np.zeros(outcome.shape)
    due, site = np.isfinite(_matured(np.where(covered, outcome, np.nan))), np.arange(sites)[:, None]
    offered, lately = np.zeros(outcome.shape), np.zeros((2, sites))
    for time in range(times):
        if due[:, time].any():
            where, day = np.nonzero(due[:, time])
            case = where, time - day - 1, day
            cell, x, y = (where, lead[case]), inputs[case], outcome[case]
            counts = COOL_CASE + (1 - COOL_CASE) * warmth[case]
            kept, counted = (
                0.5 ** (counts / WEIGHT_HALF_LIFE)[:, None, None],
                (counts[:, None] * x)[..., None],
            )
            products[cell] = kept * products[cell] + counted * x[:, None]
            moments[cell] = kept * moments[cell] + counted * y[:, None, None]
            error, width_said = np.minimum((y - fused.shift[case]) ** 2, 9), relative_spread[case]
            surprise = np.minimum(error / usual_variance[case], 9) - 1
            new = [
                np.ones(len(y)),
                error,
                zero_filled(spread[case] ** 2),
                width_said * surprise,
                width_said**2,
            ]
            tally[:, *cell] = 0.5 ** (counts / VARIANCE_HALF_LIFE) * tally[
                :, *cell
            ] + counts * np.array(new)
            # A quick check on top of the slow weights: has it beaten the history lately?
            lately *= _fade(LATELY_HALF_LIFE, due[:, time].any(axis=1))
            lately += [
                np.bincount(where, 0.7**day * np.minimum(miss**2, 9), sites)
                for miss in (y - offered[case], y)
            ]
        if not covered[:, time].any():
            continue
        # Sites share their weather, so the others count as a few sites at most.
        share = POOLED_SITES / max(tally[0].any(axis=1).sum() - 1, POOLED_SITES)
        start = np.linalg.solve(
            share * (products.sum(axis=0) - products) + penalty,
            share * (moments.sum(axis=0) - moments) + penalty @ prior[..., None],
        )
        weights = np.linalg.solve(products + penalty, moments + penalty @ start)[..., 0]
        weights[..., 0] = weights[..., 0].clip(0, 1.1)
        # A forecast that has lost its weight brings nothing else with it either.
        trust = (3 * weights[..., 0] / prior[..., 0] - 0.4).clip(0, 1)
        offered[:, time] = (weights[site, lead[:, time]] * inputs[:, time]).sum(axis=-1)
        trust *= ((1.1 - (lately[0] + 5) / (lately[1] + 10)) / 0.2).clip(0, 1)[:, None]
        cases, errors, spreads, link, link_weight = tally
        others = (errors.sum(axis=0) - errors + VARIANCE_PRIOR_DAYS * prior_variance) / (
            cases.sum(axis=0) - cases + VARIANCE_PRIOR_DAYS
        )
        variance = np.minimum(
            (errors + VARIANCE_PRIOR_DAYS * others) / (cases + VARIANCE_PRIOR_DAYS), 1
        )
        cell = site, lead[:, time]
        said = spread[:, time] ** 2 * cases[cell] / np.maximum(spreads[cell], 1e-9)
        relative_spread[:, time] = np.where(spreads[cell] > 0, zero_filled(said - 1), 0).clip(-1, 3)
        earned = (link / (link_weight + SPREAD_PRIOR_DAYS * 0.3)).clip(0, 0.8)
        usual_variance[:, time] = 1 - trust[cell] * (1 - variance[cell])
        fused.variance[:, time] = usual_variance[:, time] * (
            1 + earned[cell] * relative_spread[:, time]
        )
        fused.shift[:, time] = np.where(covered[:, time], trust[cell] * offered[:, time], np.nan)
        fused.trust[:, time] = trust[cell]
    return fused
