import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from heatward import HeatwardError
from heatward.drift import DriftEnsemble, KLEnsemble, forest
from heatward.drift.divergence import Gaussians, exponential_weights
from heatward.drift.members import from_description

both = pytest.mark.parametrize("kind", [KLEnsemble, DriftEnsemble])
SUBSET = {
    "check_methods_subset_invariance": "members are weighted by the whole block's distribution"
}
ORDER = {"check_methods_sample_order_invariance": "a row is compared with the rows before it"}


def block(number, rows=200, shift=0.0):
    random = np.random.default_rng(number)
    x = random.normal(size=(rows, 3))
    return x + np.array([shift, 0, 0]), np.where(x[:, 0] + x[:, 1] > 0, "wet", "dry")


def trained(model, blocks=4):
    for number in range(blocks):
        model.partial_fit(*block(number))
    return model


def accuracy(model, x, y):
    return (model.predict(x) == y).mean()


@parametrize_with_checks(
    [KLEnsemble(), DriftEnsemble()],
    expected_failed_checks=lambda model: (
        SUBSET | (ORDER if isinstance(model, DriftEnsemble) else {})
    ),
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_divergence_matches_sampling_from_scipy():
    random = np.random.default_rng(0)
    new, old = (
        multivariate_normal(random.normal(size=3), np.cov(random.normal(size=(3, 12))))
        for _ in range(2)
    )
    sample = new.rvs(400_000, random_state=0)
    found = Gaussians.of(old.mean[None], old.cov[None]).divergences(new.mean, new.cov)
    assert found[0] == pytest.approx((new.logpdf(sample) - old.logpdf(sample)).mean(), rel=0.01)


def test_the_published_method_step_by_step():
    blocks = [block(number, shift=0.1 * number) for number in range(7)]
    model = KLEnsemble(DecisionTreeClassifier(random_state=0))
    for x, y in blocks:
        model.partial_fit(x, y)
    new, _ = block(9, shift=0.4)
    votes, divergences = np.zeros((len(new), 2)), []
    for x, y in blocks[-5:]:
        inverse, apart = np.linalg.inv(np.cov(x.T)), x.mean(axis=0) - new.mean(axis=0)
        volume = np.log(np.linalg.det(np.cov(x.T)) / np.linalg.det(np.cov(new.T)))
        divergences.append(
            (volume - 3 + np.trace(inverse @ np.cov(new.T)) + apart @ inverse @ apart) / 2
        )
        predicted = DecisionTreeClassifier(random_state=0).fit(x, y).predict(new)
        votes += np.exp(-10 * divergences[-1]) * (predicted[:, None] == ["dry", "wet"])
    assert model.explain(new).divergences == pytest.approx(divergences, rel=1e-4)
    assert model.predict_proba(new) == pytest.approx(
        votes / votes.sum(axis=1, keepdims=True), abs=1e-5
    )
    assert model.set_params(k=0).explain(new).weights == pytest.approx([0.2] * 5)


@given(st.lists(st.floats(0, 1e12), min_size=1, max_size=8))
def test_weights_never_underflow(divergences):
    weights = exponential_weights(np.array(divergences), 10)
    assert weights.sum() == pytest.approx(1)
    assert weights[np.argmin(divergences)] == weights.max()


@pytest.mark.parametrize(
    "model", [KLEnsemble("cart"), KLEnsemble("knn"), KLEnsemble("svm"), DriftEnsemble()]
)
def test_singular_blocks_one_class_blocks_and_new_classes(model):
    x, y = block(0)
    x = np.c_[x, x[:, 0], np.full(len(x), 0.1)]
    model.partial_fit(x[:3], y[:3]).partial_fit(x, ["dry"] * len(x)).partial_fit(x, y)
    for _ in range(3):
        model.partial_fit(x + 1e3, ["away"] * len(x))
    assert model.classes_.tolist() == ["away", "dry", "wet"]
    assert set(model.predict(x + 1e3)) == {"away"}
    assert model.predict_proba(x * 1e9).sum(axis=1) == pytest.approx(1)


@both
def test_units_and_offsets_do_not_matter(kind):
    model = kind(random_state=0)
    scale, offset = np.array([1e-3, 1e6, 1]), np.array([0, 1e9, 0])
    for x, y in map(block, range(4)):
        model.partial_fit(x * scale + offset, y)
    x, y = block(9)
    assert accuracy(model, x * scale + offset, y) > 0.9


@both
def test_predicting_changes_nothing(kind):
    quiet, busy = kind(random_state=0), kind(random_state=0)
    for number in range(4):
        x, y = block(number)
        quiet.partial_fit(x, y)
        busy.partial_fit(x, y).predict(x + 5)
        busy.predict_one({0: 9, 1: 9, 2: 9})
        busy.explain(x)
    assert np.array_equal(quiet.predict_proba(block(9)[0]), busy.predict_proba(block(9)[0]))


@both
def test_single_rows_and_blocks_share_one_state(kind):
    x, y = block(0, 900)
    rows = [dict(zip("abc", row, strict=True)) for row in x]
    model = kind(random_state=0)
    assert (model.predict_one(rows[0]), model.predict_proba_one(rows[0])) == (None, {})
    right = 0
    for row, label in zip(rows, y, strict=True):
        right += model.predict_one(row) == label
        model.learn_one(row, label)
    assert right / len(rows) > 0.85
    frame = pd.DataFrame(rows)
    assert accuracy(model.partial_fit(frame, y), frame, y) > 0.9
    reordered = dict(reversed(rows[5].items()))
    assert list(model.predict_proba_one(reordered).values()) == pytest.approx(
        model.predict_proba(frame[5:6])[0]
    )


@both
def test_pipelines_and_frames_name_the_drifted_feature(kind):
    x, y = block(0, 1000)
    assert make_pipeline(StandardScaler(), kind()).fit(x, y).score(*block(1)) > 0.9
    names = ["temperature", "light", "voltage"]
    model = kind().fit(pl.DataFrame(x, names), y)
    assert model.explain(pl.DataFrame(block(1)[0], names)).drifted == []
    explanation = model.explain(pl.DataFrame(block(1, shift=2)[0], names))
    assert explanation.drifted == ["temperature"]
    assert explanation.feature_shifts[0] == pytest.approx(2, abs=0.3)
    assert explanation.weights.sum() == pytest.approx(1)


@both
def test_the_member_from_a_like_block_counts_most(kind):
    model = kind()
    for number in range(5):
        model.partial_fit(*block(number, shift=4 * (number == 1)))
    explanation = model.explain(block(9, shift=4)[0])
    assert explanation.blocks[explanation.divergences.argmin()] == 1
    assert explanation.blocks[explanation.weights.argmax()] == 1


@pytest.mark.parametrize(
    "model",
    [
        DriftEnsemble(1),
        KLEnsemble(random_state=1),
        KLEnsemble("svm", scale=True),
        KLEnsemble(RandomForestClassifier(5, class_weight={0: 1, 1: 2})),
        KLEnsemble(make_pipeline(StandardScaler(), LogisticRegression())),
    ],
)
def test_a_saved_model_resumes_exactly(model, tmp_path):
    trained(model).learn_one({0: 1.0, 1: 0.0, 2: 0.0}, "wet")
    model.save(tmp_path / "model")
    resumed = type(model).load(tmp_path / "model")
    for number in range(5, 8):
        x, y = block(number)
        assert np.array_equal(model.predict_proba(x), resumed.predict_proba(x))
        model.partial_fit(x, y)
        resumed.partial_fit(x, y)


def test_a_file_cannot_name_code_to_run(tmp_path):
    class Own(DecisionTreeClassifier):
        pass

    model = trained(KLEnsemble(Own()))
    model.save(tmp_path / "model")
    with pytest.raises(HeatwardError, match="member="):
        KLEnsemble.load(tmp_path / "model")
    x, _ = block(9)
    assert (KLEnsemble.load(tmp_path / "model", member=Own()).predict(x) == model.predict(x)).all()
    for module, name in [("subprocess", "run"), ("sklearn.datasets", "fetch_openml")]:
        with pytest.raises(HeatwardError, match="not in scikit-learn"):
            from_description({"estimator": [module, name], "parameters": {}})


def test_missing_values():
    model = DriftEnsemble(0)
    for number in range(6):
        x, y = block(number)
        x[np.random.default_rng(number).random(x.shape) < 0.1] = np.nan
        x[:, 2] = np.nan if number < 2 else x[:, 2]
        score = accuracy(model, x, y) if number else 0
        model.partial_fit(x, y)
    assert score > 0.85
    assert model.predict_one({0: 3.0, 1: None}) == "wet"
    with pytest.raises(HeatwardError, match="use DriftEnsemble"):
        KLEnsemble().fit(x, y)


def test_it_recovers_when_the_concept_flips():
    model = trained(DriftEnsemble(0), 20)
    for number in range(20, 26):
        x, y = block(number)
        flipped = np.where(y == "wet", "dry", "wet")
        score = accuracy(model, x, flipped)
        model.partial_fit(x, flipped)
    assert score > 0.85


def test_memory_is_bounded_and_trees_hold_only_rows_still_in_it(monkeypatch, tmp_path):
    monkeypatch.setattr(forest, "MAX_ROWS", 512)
    model, random, sizes = DriftEnsemble(0), np.random.default_rng(0), []
    for number in range(150):
        model.partial_fit(*block(number, rows=int(random.integers(30, 700))))
        if number in (60, 149):
            model.save(tmp_path / "model")
            sizes.append((tmp_path / "model").stat().st_size)
        memory = model.state_.forest
        own_leaves = memory.leaves(np.ascontiguousarray(memory.values.T))
        for nodes, used, leaves in zip(memory.nodes, memory.used, own_leaves, strict=True):
            held = np.flatnonzero(nodes[:used, 0] < -1) if memory.rows_seen > 512 else []
            assert (leaves[nodes[held, 2]] == held).all()
    assert sizes[1] < 1.02 * sizes[0]
    assert accuracy(model, *block(999)) > 0.9
