import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from labelling.agreement.alpha import LEVELS, Reliability
from labelling.agreement.concordance import Concordance, ccc
from labelling.agreement.findings import judge_ccc
from labelling.agreement.ratings import Question, Ratings
from labelling.agreement.report import report_on

grids = arrays(
    float,
    st.tuples(st.integers(1, 6), st.integers(1, 12)),
    elements=st.sampled_from([0, 1, 2, 3, 7.5, np.nan]),
    fill=st.nothing(),
)
"""Raters by items."""


def question_on(rows, standard=None, **details):
    answers = pd.DataFrame(rows, columns=["item", "rater", "value"]).astype({"value": float})
    return report_on(Ratings([Question("q", answers)], **details), standard=standard).questions[0]


def listed(grid):
    return [(item, f"r{rater}", value) for (rater, item), value in np.ndenumerate(grid)]


def oracle(grid, level):
    pairable = grid[:, (~np.isnan(grid)).sum(axis=0) > 1]
    if len(np.unique(pairable[~np.isnan(pairable)])) < 2:
        return None
    return pytest.approx(krippendorff.alpha(grid, level_of_measurement=level), abs=1e-9)


@pytest.mark.parametrize("name", ["hayes-krippendorff-2007.csv", "krippendorff-2018-p290.csv"])
def test_published_alphas(data, fissura, name):
    expected = json.loads((data / "ratings/expected.json").read_text())[name]
    options = ["--raters-in-rows"] * (expected["rows_are"] == "raters")
    (found,) = json.loads(fissura("agreement", data / "ratings" / name, "--json", *options))[
        "questions"
    ]
    assert (found["items"], found["raters"]) == (expected["units"], expected["raters"])
    for level in LEVELS:
        assert found["alpha"][level] == pytest.approx(expected["published_alpha"][level], abs=5e-4)
        assert found["alpha"][level] == pytest.approx(expected["recomputed_alpha"][level], abs=1e-6)


def test_published_ccc(data, fissura):
    expected = json.loads((data / "ratings/expected.json").read_text())["ba1986.csv"]["published"]
    output = fissura("agreement", data / "ratings/ba1986.csv", "--standard", "Wright1", "--json")
    found = {row["rater"]: row for row in json.loads(output)["questions"][0]["ccc"]}
    assert set(found) == {"wright2", "mini1", "mini2"}
    figures = [found["mini1"][key] for key in ("n", "value", "low", "high")]
    assert figures == pytest.approx([17, expected["ccc"], *expected["ci95"]], abs=1e-9)


@given(grids)
def test_alpha_equals_the_krippendorff_package_with_and_without_each_rater(grid):
    question = question_on(listed(grid))
    for level in LEVELS:
        assert question.groups[0].alpha[level] == oracle(grid, level)
    for rater in question.raters:
        assert rater.alpha_without == oracle(np.delete(grid, int(rater.name[1]), 0), "ordinal")


@given(grids)
def test_nothing_is_ever_nan_and_the_matrix_equals_ccc(grid):
    question = question_on(listed(grid), standard="r0")
    json.dumps(question.as_json(), allow_nan=False)
    for rater, result in question.compared:
        if "r0" in question.matrix:
            cell = question.matrix.loc["r0", rater.name]
            assert np.isnan(cell) if result.value is None else cell == pytest.approx(result.value)


def test_the_bootstrap_interval_covers_the_true_alpha():
    rng, covered = np.random.default_rng(0), 0

    def sample(items):
        values = (rng.uniform(0, 3, (items, 1)) + rng.normal(0, 0.6, (items, 3))).round().clip(0, 3)
        return Reliability(np.repeat(np.arange(items), 3), values.ravel())

    truth = sample(200_000).alpha("ordinal")
    for _ in range(200):
        low, high = sample(150).interval("ordinal")
        covered += low <= truth <= high
    assert 180 <= covered <= 198


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([(1, "a", 2), (2, "b", 1)], "No item was rated by two"),
        ([(1, "a", 2), (1, "a", 1), (2, "a", 0), (2, "a", 0)], "No item was rated by two"),
        ([(1, "a", 2), (1, "b", 2), (2, "a", 2), (2, "b", 2)], "Every rating is the same"),
    ],
)
def test_undefined_comes_with_its_reason(rows, reason):
    everyone = question_on(rows).groups[0]
    assert everyone.value is None
    assert everyone.verdict.word == "Undefined"
    assert reason in everyone.verdict.reason


@pytest.mark.parametrize(
    ("result", "word"),
    [
        (Concordance(50, 0.85, 0.75, 0.91), "Sufficient"),
        (Concordance(50, 0.75, 0.60, 0.85), "Undecided"),
        (Concordance(50, 0.50, 0.30, 0.69), "Not sufficient"),
        (Concordance(9, 0.99, 0.95, 1.00), "Undecided"),
        (ccc(range(12), range(12)), "Sufficient"),
        (ccc(range(12), [2] * 12), "Not sufficient"),
        (ccc([1], [1]), "Undefined"),
    ],
)
def test_ccc_verdicts(result, word):
    assert judge_ccc(result).word == word


def test_repeats_bias_groups_disputes_and_one_answer():
    rows = [
        (item, name, item % 3 + shift)
        for item in range(21)
        for name, shift in [("a", 0), ("b", 0), ("c", 1)]
    ]
    rows += [(item, "d", 3) for item in range(21)] + [(item, "a", item % 3) for item in range(6)]
    question = question_on(rows, standard="a", groups={"a": "Experts", "b": "Experts"})
    raters = {rater.name: rater for rater in question.raters}
    assert (question.repeats, question.groups[0].raters, raters["a"].ratings) == (6, 4, 21)
    assert (raters["a"].own.n, raters["a"].own.value) == (6, pytest.approx(1))
    assert (question.groups[1].name, question.groups[1].value) == ("Experts", 1)
    assert [raters[name].bias for name in "acd"] == pytest.approx([-1, 1 / 3, 5 / 3])
    assert [name for name, rater in raters.items() if rater.one_answer] == ["d"]
    assert [dispute.item for dispute in question.disputes] == [0, 3, 6, 9]
