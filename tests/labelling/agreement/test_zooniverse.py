import json

import pytest

from labelling.agreement.ratings import TableError
from labelling.agreement.report import report_on
from labelling.agreement.tables import read_ratings
from tests.support import zooniverse_export


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        (tmp_path / "export.csv").write_bytes(zooniverse_export(rows))
        return read_ratings(tmp_path / "export.csv")

    return read


def task(value, name="T0", label="How similar?"):
    return {"task": name, "task_label": label, "value": value}


def answers(question):
    return [question.labels.get(v, v) for v in question.answers["value"].dropna()]


def test_real_exports(data, fissura):
    def summary(name):
        found = json.loads(fissura("agreement", data / "zooniverse" / name, "--json"))["questions"]
        assert all(question["alpha"]["nominal"] is None for question in found)
        return [(question["name"][:2], question["items"], question["raters"]) for question in found]

    assert summary("supernovae-classifications.csv") == [("T0", 7, 1), ("T1", 3, 1)]
    assert summary("fossil-finder-classifications.csv") == [
        ("T5", 25, 6),
        ("T2", 10, 5),
        ("T4", 5, 3),
        ("T5", 15, 7),
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ecuador-two-image-subjects-first50.csv", "subjects"),
        ("supernovae-workflows.csv", "workflows"),
    ],
)
def test_real_exports_without_ratings_say_which_to_ask_for(data, name, kind):
    with pytest.raises(TableError, match=f"{kind} export.*request a classification export"):
        read_ratings(data / "zooniverse" / name)


def test_values_are_label_text_null_a_list_or_an_index(read):
    values = [
        "**Very similar**",
        None,
        ["Similar"],
        1,
        [],
        "I cannot say",
        [{"value": "a1", "label": "Dissimilar"}],
    ]
    (question,) = read(*(("ann", n, [task(value)]) for n, value in enumerate(values))).questions
    assert question.answers["value"].fillna(-1).tolist() == [3, -1, 2, 1, -1, -1, 1]


def test_several_choices_are_one_unordered_answer(read):
    values = [["Brick", "Lime"], ["Lime", "Brick"], ["Lime"], ["Stone"]]
    (question,) = read(*(("ann", n, [task(value)]) for n, value in enumerate(values))).questions
    assert answers(question) == ["Brick + Lime", "Brick + Lime", "Lime", "Stone"]
    assert not question.ordered


def test_combo_tasks_nest(read):
    combo = task([task("Similar", "T1", "Pattern"), task([task(0, "T3", "Severity")], "T2")])
    found = read(("ann", 1, [combo])).questions
    assert [(q.name, answers(q)) for q in found] == [
        ("T1: Pattern", ["Similar"]),
        ("T3: Severity", [0]),
    ]


def test_versions_are_text_and_a_reworded_task_is_another_question(read):
    ratings = read(
        ("ann", 1, [task(1)], {"workflow_version": "16.5"}),
        ("bo", 1, [task(1)], {"workflow_version": "16.50"}),
        ("cy", 1, [task(1, label="How old?")], {"workflow_version": "17.1"}),
    )
    assert "16.5, 16.50, 17.1" in ratings.notes[0]
    assert [(q.name, len(q.answers)) for q in ratings.questions] == [
        ("T0: How old?", 1),
        ("T0: How similar?", 2),
    ]


def test_repeats_are_found_by_rater_and_subject_and_the_earliest_counts(read):
    ratings = read(
        ("ann", 1, [task(0)], {"classification_id": 90}),
        ("ann", 1, [task(3)]),
        ("bo", 1, [task(3)]),
        ("ann", 2, [task(1)]),
        ("bo", 2, [task(1)]),
    )
    (question,) = report_on(ratings).questions
    assert (question.repeats, question.groups[0].raters, question.groups[0].value) == (1, 2, 1)


def test_a_damaged_row_is_named(read):
    with pytest.raises(TableError, match="line 3 are damaged"):
        read(("ann", 1, [task(1)]), ("bo", 1, [], {"annotations": '[{"task": "T0", "val'}))
