import openpyxl
import pandas as pd
import pytest
from django.core.management import CommandError

from labelling.agreement.ratings import Ratings, TableError, with_order
from labelling.agreement.tables import read_ratings

EXPECTED = [
    ("ann", 0),
    ("ann", 1.5),
    ("ann", 3),
    ("bo", 0),
    ("bo", 2),
    ("cy", 1),
    ("cy", 2),
    ("cy", 3),
]
LONG = "1,ann,0\n2,ann,1.5\n3,ann,3\n1,bo,0\n2,bo,2\n3,bo,NA\n1,cy,1\n2,cy,2\n3,cy,3\n"


def read(tmp_path, text, name="ratings.csv", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_ratings(tmp_path / name, **options)


def values(ratings):
    (question,) = ratings.questions
    assert question.answers["item"].nunique() == 3
    return sorted(
        (rater.lower(), value) for _, rater, value in question.answers.dropna().itertuples(False)
    )


@pytest.mark.parametrize(
    "text",
    [
        "ann,bo,cy\n0,0,1\n1.5,2,2\n3,,3\n",
        "\ufeffAnn ; BO;Cy\r\n0;0;1\r\n\r\n1,5;2;2\r\n3;n/a;3\r\n;;\r\n",
        "ann\tbo\tcy\t\n0\t0\t1\t\n1.5\t2\t2\t\n3\tI cannot say\t3\t",
        'Wall survey, round 2\n\n,Experts,\nann,bo,cy\n0,0,1\n"1,5",2,2\n3,-,3\n',
        "sep=;\nann;bo;cy\n0;0;1\n1.5;2;2\n3;;3\n",
        '"","ann","bo","cy"\n"1",0,0,1\n"2",1.5,2,2\n"3",3,NA,3\n',
        '"ann"\t"bo"\t"cy"\n"1"\t0\t0\t1\n"2"\t1.5\t2\t2\n"3"\t3\tNA\t3\n',
        "Unnamed: 0,ann,bo,cy\n0,0.0,0.0,1\n1,1.5,2.0,2\n2,3.0,,3\n",
        "Wall,ann,bo,cy,Mean,Remarks\nN,0,0,1,0.3,faint\n"
        "E,1.5,2,2,1.8,\nS,3,,3,3,\nMean,1.5,1,2,,\n",
        "ann,bo,cy\nvery dissimilar,VERY DISSIMILAR,1 - Dissimilar\n"
        "1.5,Similar,2\n3,,Very  similar\n",
        ",rating,rating,rating\nrater,ann,bo,cy\npair,,,\n1,0,0,1\n2,1.5,2,2\n3,3,,3\n",
        '"ann" "bo" "cy"\n"1" 0 0 1\n"2" 1.5 2 2\n"3" 3 NA 3\n',
        "ann,bo,cy,Batch,Consensus\n0 - None,0,1 (Slight),1,0\n1.5,2,2,1,2\n3,,3: Severe,2,3\n",
        "ann bo cy\n0,0 0 1\n1,5 2,0 2\n3 NA 3,0\n",
        "Wall survey, round 2\nitem ann bo cy\nN 0 0 1\nE 1,5 2 2\nS 3 NA 3\n",
        "pair,variable,value\n" + LONG,
        "image_a,image_b,rater,rating\n" + "".join(f"a.png,{row}\n" for row in LONG.split()),
        "Rater,w1,w2,w3\nann,0,1.5,3\nbo,0,2,\ncy,1,2,3\n",
        "item,rater,rating\n" + LONG,
        "Pair ID,Annotator,Score\n" + LONG.replace("2,ann", "2,Ann"),
        "question,subject,coder,value\n" + "".join(f"size,{row}\n" for row in LONG.split()),
    ],
)
def test_the_same_ratings_however_they_were_saved(tmp_path, text):
    assert values(read(tmp_path, text)) == EXPECTED


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Wall survey"],
        [],
        ["item", "ann", "bo", "cy"],
        [1, 0, 0, 1],
        [2, 1.5, 2, "Similar"],
        [3, 3, None, 3],
    ]:
        book.active.append(row)
    book.create_sheet("Notes").append(["Rated in spring"])
    book.save(tmp_path / "ratings.XLSX")
    assert values(read_ratings(tmp_path / "ratings.XLSX")) == EXPECTED
    book["Notes"].append(["ann", "bo"])
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(TableError, match=r"several tables \(Sheet, Notes\)"):
        read_ratings(tmp_path / "two.xlsx")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_an_accent_apart_from_its_letter_makes_no_second_rater(tmp_path, name):
    table = pd.DataFrame({"item": [1, 2], "rater": ["Zo\u00eb", "Zoe\u0308"], "rating": [1, 2]})
    (table.to_csv if name == "a.csv" else table.to_excel)(tmp_path / name, index=False)
    assert set(read_ratings(tmp_path / name).questions[0].answers["rater"]) == {"Zo\u00eb"}


def test_a_numbered_first_column_is_no_rater(tmp_path):
    text = ",X,ann,bo\n" + "".join(f"{n},{n},{n % 3},{n % 2}\n" for n in range(1, 9))
    assert set(read(tmp_path, text).questions[0].answers["rater"]) == {"ann", "bo"}


def test_two_raters_who_never_repeat_themselves_are_still_a_grid(tmp_path):
    text = "item,ann,bo\n" + "".join(f"w{n},{n % 4},{n // 4}\n" for n in range(12))
    assert len(read(tmp_path, text).questions[0].answers) == 24


def test_words_without_a_known_order_stay_unordered(tmp_path):
    (question,) = read(tmp_path, "ann,bo\nlow,Low\nhigh,mid\nmid,mid\n").questions
    assert not question.ordered
    assert sorted(question.labels.values()) == ["high", "low", "mid"]
    (ordered,) = with_order(Ratings([question]), "Low < mid < high < extreme").questions
    assert (ordered.ordered, ordered.answers["value"].tolist()) == (True, [0, 2, 1, 0, 1, 1])
    with pytest.raises(TableError, match="List every answer"):
        with_order(Ratings([question]), "low < high")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("ann,bo\n", "nothing under it"),
        ("ann\n1\n2\n", "only one column"),
        ("1,1,2\n2,2,2\n0,1,0\n", "first row holds ratings"),
        (
            "ann,bo\n1,2\n2,x\n3,3\n#REF!,1\n",
            "Line 3 has the rating 'x'.\nLine 5 has the rating '#REF!'",
        ),
        ("ann;bo\n1,234;2\n2;3\n", "Line 2 .* decimals or thousands"),
        ("ann,bo\n1,2\n1,5,2,5\n2,2\n", "Line 3 has 4 cells"),
        ('ann,bo\n1,2\n"2,2\n3,3\n', "Line 3 has a stray or unclosed quotation mark"),
        (
            "ann,bo\n" + "1,2\n3,3\n" * 6 + "99,1\n",
            "Line 14 has the rating '99'. That is off the scale",
        ),
        ("ann,bo\n" + "1,2\n3,3\n" * 6 + "-1,1\n", "Line 14 has the rating '-1'"),
        (
            "Paar,Wie,Oordeel\n" + "".join(f"{n // 3},{n % 3},{n % 2}\n" for n in range(15)),
            "who rated",
        ),
        ("item,ann,bo\nN,x,y\nE,1,2\nS,2,2\n", "Line 2 has the rating 'x'"),
        ("ann,ann\n1,2\n2,2\n", 'both named "ann"'),
        ("item,rater,rating\n1,ann,2\n2,,1\n", 'Line 3 has nothing under "rater"'),
        (
            "item,who,size,shape\n1,ann,2,1\n1,bo,1,1\n2,ann,0,1\n2,bo,1,2\n",
            "no column says who rated",
        ),
        ("rater,wall,rating\nann,1,2\nann,2,1\n", "no column says what they rated"),
        ("Zoë,bo\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(TableError, match=message):
        read(tmp_path, text)


def test_the_command_names_the_file_and_the_remedy(tmp_path, fissura):
    with pytest.raises(CommandError, match=r"absent\.csv: No such file"):
        fissura("agreement", tmp_path / "absent.csv")
    read(tmp_path, "ann,bo\n1,2\n2,2\n")
    with pytest.raises(CommandError, match=r"ratings\.csv: .* Choose the standard from ann, bo"):
        fissura("agreement", tmp_path / "ratings.csv", "--standard", "cy")
