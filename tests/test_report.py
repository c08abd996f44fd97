import warnings

import numpy as np
import polars as pl
import pytest
from helpers import changed, day
from PIL import Image
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from heatward import backtest
from heatward.verify import evidence
from heatward.verify.cases import Cases
from heatward.verify.report.report import write_report

NAME = '<img src=x onerror="document.title=1">$_$ 武汉'


@pytest.fixture(scope="module")
def result(simulated):
    return backtest(simulated(NAME, years=12), "2019-01-01", model="auto,drift")


def test_counts_match_scikit_learn(result):
    cases = result.replays["auto"].cases[NAME][1]
    counts = evidence.confusion_table(result).filter(model="auto", horizon="medium")["days"]
    assert (
        counts.to_list()
        == confusion_matrix(cases.observed, cases.issued, labels=range(4)).ravel().tolist()
    )
    row = (
        evidence.hits_table(result)
        .filter(model="auto", horizon="medium", level=2)
        .row(0, named=True)
    )
    assert row["hit_rate"] == pytest.approx(recall_score(cases.observed >= 2, cases.issued >= 2))
    assert row["false_alarm_ratio"] == pytest.approx(
        1 - precision_score(cases.observed >= 2, cases.issued >= 2)
    )


def test_only_real_skill_is_called_better(result):
    better = evidence.scores_table(result, 0).filter("better_than_calendar")
    assert ("auto", "short") in better.select("model", "horizon").rows()
    assert not {"climatology", "persistence"} & set(better["model"])


def test_the_interval_covers_the_true_skill_despite_spells():
    def cases(seed, days):
        random = np.random.default_rng(seed)
        chance = random.uniform(0, 0.6, days // 10)
        observed = (random.random(len(chance)) < chance).repeat(10) * 1
        chances, usual = np.outer(chance.repeat(10), [1, 0, 0]), np.tile([0.3, 0, 0], (days, 1))
        return Cases(np.arange(days), observed, observed, chances, usual, 0)

    truth = 1 - 0.18 / 0.21  # the Brier scores of a uniform chance, and of its mean
    limits = np.array([evidence.skill_interval([cases(seed, 2000)], seed) for seed in range(100)])
    assert 88 <= ((limits[:, 0] < truth) & (truth < limits[:, 1])).sum() <= 99


def test_notice_counts_back_from_the_eve(town):
    hot = changed(
        changed(town, "2023-01-10", "2023-01-14", tmax=38.0), "2023-01-16", "2023-01-20", tmax=41.0
    )
    hot = changed(hot, "2023-01-15", "2023-01-15", tmax=None)
    waves = evidence.heatwaves_table(backtest(hot, "2023-01-01", model="persistence", scheme="cma"))
    assert waves.filter(model="persistence").select(
        "start", "days", "level", "days_of_notice"
    ).rows()[:2] == [
        (day("2023-01-10"), 5, 2, 0),
        (day("2023-01-16"), 5, 3, 6),
    ]


@pytest.mark.parametrize(
    ("lang", "verdict"), [("en", "Better than the calendar"), ("zh", "优于常年概率")]
)
def test_the_page_is_self_contained_and_names_stay_text(result, tmp_path, browser, lang, verdict):
    with warnings.catch_warnings(action="error"):  # a missing glyph is a warning
        page_path = write_report(result, tmp_path, lang)
    with Image.open(tmp_path / "skill_1.png") as figure:
        assert figure.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert pl.read_csv(tmp_path / "scores.csv")["rpss"].to_list() == result.scores["rpss"].to_list()
    page = browser.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(page_path.as_uri(), wait_until="networkidle")
    assert [url for url in requests if not url.startswith("data:")] == [page_path.as_uri()]
    assert complaints == []
    assert page.locator(".verdict strong").first.inner_text() == verdict
    assert NAME in page.inner_text("body")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]


def test_a_test_without_heat_claims_nothing(cli, simulated, tmp_path):
    simulated(summer_tmax=12).write_csv(tmp_path / "cold.csv")
    cli("backtest", "cold.csv", "--from", "2023-12-20", "--report", "report")
    page = (tmp_path / "report" / "index.html").read_text("utf-8")
    assert "too little heat" in page
    assert "Better than the calendar" not in page
    assert "SIMULATED" in page
