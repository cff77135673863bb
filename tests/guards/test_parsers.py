"""A spoiled file gives a result or the reader's own refusal."""

import io
import json
import re

import hypothesis
import numpy as np
import pyogrio
import pytest
from hypothesis import strategies as st
from PIL import Image

from tests.guards import samples
from tests.guards.depth import EXAMPLES
from tests.guards.samples import packed, saved
from tests.inference.decks.thermograms import UTM, deck, save_tiff
from tests.inference.library.patterns import LEFT, crack, pattern
from tests.support import encode, zooniverse_export

WORDS = [
    *(b"", b"0", b"-1", b"1e308", b"-1e308", b"1e-320", b"nan", b"inf", b"null", b"[]", b"{}"),
    *(
        b"9" * 30,
        b"9" * 5000,
        b"\xc2\xb2",
        b"\xd9\xa3",
        b'"',
        b",",
        b";",
        b"\n",
        b"\r",
        b" ",
        b"\0",
    ),
    *(b"\xff", b"\\u0000", b"\\ud800", b"[" * 2000, b"." * 9, b"total", b"x", b"item", b"rater"),
]
NUMBERS = [b"\0", b"\1", b"\x7f", b"\xff", bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff" * 8]
TOKEN = re.compile(rb"[\w.+-]+|.", re.DOTALL)


def table(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def ply(encoding, body):
    fields = "".join(f"property double {axis}\n" for axis in "xyz")
    return f"ply\nformat {encoding} 1.0\nelement vertex 40\n{fields}end_header\n".encode() + body


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def shapefile(path):
    pyogrio.raw.write(path, [samples.LINE.wkb], [], [], geometry_type="LineString", crs="EPSG:4326")
    return path


POINTS, CELSIUS = samples.POINTS.T, deck()[0][:9, :10].round(2)
WIDTHS = np.where(np.eye(6, 9), 5, 0)
PICTURE = Image.fromarray((CELSIUS * 9).astype(np.uint8))
ANSWERS = [{"task": "T0", "task_label": "How alike?", "value": "2"}]
TRACING = {"size_m": [10, 3], "corners": [[0, 1], [1, 1], [1, 0], [0, 0]]}
TRACING |= {"cracks": [crack(LEFT, 5)], "openings_m": [[[4, 1], [5, 2]]]}
TRACING |= {"outline_m": [[0, 0], [10, 0], [10, 3], [0, 3]]}
SOUNDINGS = [["station (m)", "offset", "length", "width", "result"], [2, 3, "", "", "hollow"]]
CASES = [["case", "file", "cause", "width_mm", "inside"], ["Mill", "a.png", "Heave", 4, "no"]]
RATINGS = [["item", "rater", "question", "rating"]]
RATINGS += [[item, rater, "q", item % 3] for item in range(3) for rater in "ab"]

TEXTS = {
    "cloud a.ply": ply("ascii", table(POINTS, " ")),
    "cloud a.pts": b"5\n" + table(POINTS[:5], " "),
    "cloud a.csv": table([("X", "Y", "Z"), *POINTS[:5]], ";"),
    "thermal a.csv": b"Temperature (C)\n" + table(CELSIUS),
    "ratings list.csv": table(RATINGS),
    "ratings grid.csv": table([["item", "a", "b"], *([f"p{n}", n % 3, n % 2] for n in range(5))]),
    "ratings zooniverse.csv": zooniverse_export([("a", "1", ANSWERS), ("b", "1", ANSWERS)]),
    "soundings a.csv": table([*SOUNDINGS, ["0+05", "2 ft", 1, 1, "solid"]]),
    "soundings a.geojson": samples.geojson().replace("5.0", "-5.0").replace(" 1.0", " -1").encode(),
    "lines a.geojson": samples.geojson().encode(),
    "facade grid.csv": table(WIDTHS),
    "facade nodes.csv": table(
        [("x", "y", "width_mm"), *((x, y, w) for (y, x), w in np.ndenumerate(WIDTHS[:4, :5]))]
    ),
    "facade a.json": json.dumps(pattern(LEFT, 5)).encode(),
    "tracing a.json": json.dumps(TRACING).encode(),
    "pairs a.json": json.dumps(
        {"first": pattern(LEFT), "second": {"grid": WIDTHS[:3, :4].tolist(), "size_m": [4, 3]}}
    ).encode(),
}
BINARIES = {
    "cloud binary.ply": lambda path: ply("binary_little_endian", POINTS.tobytes()),
    "cloud a.las": lambda path: samples.las(path, 6).read_bytes(),
    "cloud a.laz": lambda path: samples.las(path).read_bytes(),
    "cloud layered.laz": lambda path: samples.las(path, 6).read_bytes(),
    "raster a.tif": lambda path: save_tiff(path, CELSIUS, **UTM).read_bytes(),
    "thermal a.tif": lambda path: save_tiff(path, CELSIUS, compress="lzw", **UTM).read_bytes(),
    "thermal flir.jpg": lambda path: samples.flir_jpeg(),
    "photo a.png": lambda path: encode(PICTURE),
    "photo a.tif": lambda path: encode(PICTURE, "TIFF"),
    "facade a.npy": lambda path: npy(WIDTHS),
    "lines a.shp": lambda path: shapefile(path).read_bytes(),
    "lines a.gpkg": lambda path: samples.geopackage(path).read_bytes(),
    "zip a.zip": lambda path: packed({"a.png": "a", "b.png": "b", "p.csv": "left,right\na,b\n"}),
}
PARTS = {
    "cases a.zip": (lambda: {"a.png": b"", "cases.csv": table(CASES)}, "cases.csv"),
    "ratings a.xlsx": (samples.workbook_parts, "xl/worksheets/sheet1.xml"),
}


@st.composite
def reworded(draw, content):
    """With words or marks replaced, a line repeated or lost, or the end cut off."""
    rng = draw(st.randoms(use_true_random=True))
    for _ in range(rng.choice([1, 1, 2, 4])):
        parts = rng.choice([TOKEN.findall] * 3 + [lambda text: text.splitlines(True)])(content)
        at = rng.randrange(len(parts) or 1)
        change = rng.choice(["word"] * 6 + ["repeat", "other", "every", "cut"]) if parts else "word"
        if change == "every":
            parts = [
                word if part == parts[at] else part
                for word in [rng.choice(WORDS)]
                for part in parts
            ]
        elif change == "cut":
            del parts[at:]
        elif change == "word":
            parts[at : at + 1] = [rng.choice(WORDS)]
        else:
            parts[at] = parts[at] * 3 if change == "repeat" else rng.choice(parts)
        content = b"".join(parts)
    return content


@st.composite
def overwritten(draw, content):
    """With extreme numbers in some places, and perhaps cut short."""
    rng, spoiled = draw(st.randoms(use_true_random=True)), bytearray(content)
    used = [at for at in range(len(content)) if any(content[max(0, at - 4) : at + 4])]
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, number = rng.choice(used), rng.choice([*NUMBERS, rng.randbytes(1)])
        spoiled[at : at + len(number)] = number
    return bytes(spoiled[: rng.choice([None] * 9 + [rng.choice(used)])])


@pytest.mark.parametrize("sample", [*TEXTS, *BINARIES, *PARTS])
def test_a_spoiled_file_is_read_or_refused(capped, tmp_path, sample):
    reader, name = sample.split()
    path = tmp_path / name
    if sample in PARTS:
        parts, member = PARTS[sample][0](), PARTS[sample][1]
        sound = packed(parts)
        spoiling = reworded(parts[member]).map(lambda text: packed(parts | {member: text}))
    elif sample in TEXTS:
        spoiling = reworded(sound := TEXTS[sample])
    else:
        spoiling = overwritten(sound := BINARIES[sample](path))
    assert capped(reader, saved(path, sound)) is None

    @hypothesis.settings(max_examples=EXAMPLES or 10, phases=[hypothesis.Phase.generate])
    @hypothesis.given(spoiling)
    def read(content):
        assert capped(reader, saved(path, content)) != ""

    read()


@pytest.mark.parametrize(
    ("sample", "old", "new", "message"),
    [
        ("cloud a.pts", b"5\n", b"9" * 4500 + b"\n", "a line of over"),
        ("facade nodes.csv", b"\n0,0,5\n1,0", b"\n-1e308,0,5\n1e308,0", "do not cover an area"),
        ("facade a.npy", b"(6, 9)", b"(6, 9,", "not a whole NumPy array"),
        ("ratings list.csv", b",a,", b",\0,", "not UTF-8 text"),
        ("ratings zooniverse.csv", b"alike", b"\\u0000", "line 2 are damaged"),
        ("ratings zooniverse.csv", b"alike", b"\\ud800", "line 2 are damaged"),
    ],
    ids=["long count", "endless wall", "open bracket", "nul", "escaped nul", "half a character"],
)
def test_what_once_got_past_a_reader(capped, tmp_path, sample, old, new, message):
    reader, name = sample.split()
    sound = TEXTS.get(sample) or BINARIES[sample](tmp_path / name)
    assert old in sound
    refusal = capped(reader, saved(tmp_path / name, sound.replace(old, new, 1)))
    assert message in refusal
