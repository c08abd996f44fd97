import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scores.probability import brier_score
from sklearn.metrics import f1_score

from heatward.verify.scores import confusion, macro_f1, ranked_probability_scores


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_macro_f1_matches_scikit_learn(pairs):
    issued, observed = np.array(pairs).T
    counts = confusion(issued, observed)
    assert macro_f1(counts) == pytest.approx(f1_score(observed, issued, average="macro"))
    over_four = f1_score(observed, issued, labels=range(4), average="macro", zero_division=0)
    assert macro_f1(counts, all_levels=True) == pytest.approx(over_four)


def test_absent_levels_count_only_when_asked():
    perfect = confusion(np.array([0, 1]), np.array([0, 1]))
    assert (macro_f1(perfect), macro_f1(perfect, all_levels=True)) == (1, 0.5)


def test_the_ranked_probability_score_is_a_sum_of_brier_scores():
    random = np.random.default_rng(0)
    chances, observed = -np.sort(-random.random((200, 3))), random.integers(0, 4, 200)
    briers = [
        brier_score(xr.DataArray(chances[:, n]), xr.DataArray(1.0 * (observed > n)))
        for n in range(3)
    ]
    assert ranked_probability_scores(chances, observed).mean() == pytest.approx(float(sum(briers)))
