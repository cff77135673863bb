import json

import laspy
import numpy as np
import pye57
import pyproj
import pytest
from laspy.vlrs.known import GeoKeyDirectoryVlr, GeoKeyEntryStruct

from inference.errors import Unusable
from inference.tunnels.clouds import e57, read_cloud, stated_units

POINTS = np.array(
    [[451234.125, 5206789.5, 88.25], [451236.5, 5206790.25, -8.5], [451233, 5206788, 87]]
)


def points_of(path):
    return np.concatenate(list(read_cloud(path)), axis=1).T


def test_real_files_hold_what_their_makers_say(data, monkeypatch):
    monkeypatch.setattr(e57, "CHUNK", 1000)
    listed = json.loads((data / "formats/expected.json").read_text())
    clouds = {name: facts for name, facts in listed.items() if "n" in facts}
    assert len(clouds) == 32
    for name, facts in clouds.items():
        if not facts["n"]:
            with pytest.raises(Unusable, match="holds no points"):
                points_of(data / "formats" / name)
            continue
        points = points_of(data / "formats" / name)
        assert len(points) == facts["n"], name
        for key, found in {"first": points[0], "min": points.min(0), "max": points.max(0)}.items():
            assert found == pytest.approx(facts.get(key, found), abs=1e-5), (name, key)


def test_each_scan_of_an_e57_is_put_under_its_own_pose(tmp_path):
    local = {"cartesianX": np.array([1.0, 2]), "cartesianY": np.zeros(2), "cartesianZ": np.ones(2)}
    with pye57.E57(str(tmp_path / "two.e57"), "w") as file:
        file.write_scan_raw(local | {"cartesianInvalidState": np.int8([0, 2])})
        quarter_turn = np.array([1, 0, 0, 1]) / np.sqrt(2)
        file.write_scan_raw(local, rotation=quarter_turn, translation=POINTS[0])
    expected = np.array([[1, 0, 1], *(POINTS[0] + [[0, 1, 1], [0, 2, 1]])])
    assert points_of(tmp_path / "two.e57") == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{x} {y} {z}"),
        ("\ufeff", "{x} {y} {z}"),
        ("\ufeffX,Y,Z\r\n", "{x},{y},{z}\r"),
        ("Survey of 3 4 May\n\nZ (m);Northing;EASTING\n", "{z};{y};{x}\n;;"),
        ("//X Y Z Intensity\n", "  {x}\t{y}\t{z} 17"),
        ("# x y z\n", "{x} {y} {z}"),
        ("Point,E,N,Elevation,Code\n", 'P{n},"{x}","{y}","{z}",wall'),
        ("", "{n},{x},{y},{z}"),
        ("", "{n}{n} {x} {y} {z}"),
        ("#,X,Y,Z\n", "{n},{x},{y},{z}"),
        ("# X Y Z\n", "{n} {x} {y} {z}"),
        ("# X Y Z\n", "{x} {y} {z} 17"),
        ('"x" "y" "z"\n', '"{n}" {x} {y} {z}'),
        ("X (m) Y (m) Z (m) R G B\n", "{x} {y} {z} 1 2 3"),
        ("Date,12,3,2024\n", "{x},{y},{z},17"),
        ("X;Y;Z\n", "{X};{Y};{Z}"),
        ("", "{X} {Y} {Z}"),
        ("X,Y,Z\n", '"{X}","{Y}","{Z}"'),
    ],
)
def test_text_reads_the_same_however_it_was_saved(tmp_path, head, line):
    lines = []
    for n, point in enumerate(POINTS, 1):
        cells = dict(zip("xyz", map(str, point), strict=True))
        cells |= {name.upper(): text.replace(".", ",") for name, text in cells.items()}
        lines.append(line.format(n=n, **cells) + "\n")
    (tmp_path / "scan.CSV").write_text(head + "".join(lines))
    assert np.array_equal(points_of(tmp_path / "scan.CSV"), POINTS)


def test_a_pts_file_may_hold_several_scans(tmp_path):
    (tmp_path / "a.pts").write_text("2\n1 2 3 9\n4 5 6 9\n1\n7 8 9 9\n")
    assert points_of(tmp_path / "a.pts").ravel().tolist() == list(range(1, 10))


def ply(path, kind, dtype, order="little"):
    fields = "".join(f"property {kind} {axis}\n" for axis in "xyz")
    head = f"ply\nformat binary_{order}_endian 1.0\nelement vertex 3\n{fields}end_header\n"
    path.write_bytes(head.encode() + POINTS.astype(dtype).tobytes())
    return path


def test_national_grid_coordinates_need_a_ply_of_doubles(tmp_path):
    assert np.array_equal(points_of(ply(tmp_path / "a.ply", "double", ">f8", "big")), POINTS)
    with pytest.raises(Unusable, match="single precision"):
        points_of(ply(tmp_path / "a.ply", "float", "<f4"))


@pytest.mark.parametrize(
    "name",
    [
        *("las/simple.las", "las/plane.laz", "las/1_4_w_evlr.laz", "e57/bunnyInt32.e57"),
        *("ply/simple_binary.ply", "ply/mesh.ply", "pts_xyz/test.pts"),
    ],
)
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 0.8])
def test_a_file_that_is_cut_short_says_so(data, tmp_path, name, share):
    content, cut = (data / "formats" / name).read_bytes(), tmp_path / f"cut{name[-4:]}"
    cut.write_bytes(content[: int(share * len(content))])
    with pytest.raises(Unusable, match=f"{cut.name} .*(cut short|no rows)"):
        points_of(cut)


def test_a_bad_row_is_not_skipped(tmp_path):
    for text, message in {"4 5": "lacks a coordinate", "#REF! 5 6": "is not a point"}.items():
        (tmp_path / "a.xyz").write_text(f"x y z\n1 2 3\n{text}\n7 8 9\n")
        with pytest.raises(Unusable, match=message):
            points_of(tmp_path / "a.xyz")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("X,Y,Z\n12,075,3,500,8,250\n12,125,3,025,8,375\n", "before their decimals"),
        ("Point no X Y Z Intensity\n1 2.5 3.5 4.5 9\n2 2.5 3.5 4.5 9\n", "more headings than"),
        ("451 241,717\t5 206 789,302\t3,567\n" * 3 + "\n", "thousands separators"),
        ('"451,241.7","5,206,789.3",3.5,17,17,17\n' * 3, "thousands separators"),
    ],
)
def test_text_that_could_be_misread_is_refused(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(Unusable, match=message):
        points_of(tmp_path / "a.txt")


def test_a_las_file_gives_its_units(tmp_path):
    def units(crs):
        header = laspy.LasHeader(version="1.4", point_format=6)
        header.add_crs(pyproj.CRS(crs))
        laspy.LasData(header).write(tmp_path / "a.las")
        return stated_units(tmp_path / "a.las")

    assert units("EPSG:27700") == (1, 1)
    assert units("EPSG:2263+5703") == pytest.approx((1200 / 3937, 1))
    with pytest.raises(Unusable, match="not on a map grid"):
        units("EPSG:4326")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({3072: 2263, 4099: 9001}, (1200 / 3937, 1)),
        ({3072: 26910, 3076: 9002}, (0.3048, 0.3048)),
        ({3072: 32767, 2048: 4269, 3076: 9001}, (1, 1)),
        ({3072: 32767, 2048: 4269}, None),
    ],
)
def test_an_older_las_file_gives_its_units_in_keys_of_their_own(tmp_path, keys, expected):
    header, directory = laspy.LasHeader(version="1.2"), GeoKeyDirectoryVlr()
    directory.geo_keys = [GeoKeyEntryStruct(key, 0, 1, n) for key, n in ({1024: 1} | keys).items()]
    directory.geo_keys_header.number_of_keys = len(directory.geo_keys)
    header.vlrs.append(directory)
    laspy.LasData(header).write(tmp_path / "a.las")
    assert stated_units(tmp_path / "a.las") == (expected and pytest.approx(expected))


@pytest.mark.parametrize(("name", "point_format"), [("a.las", 3), ("a.laz", 7)])
def test_withheld_points_are_left_out(tmp_path, name, point_format):
    cloud = laspy.create(point_format=point_format)
    cloud.x, cloud.y, cloud.z = np.arange(9.0).reshape(3, 3)
    cloud.withheld = [0, 1, 0]
    cloud.write(tmp_path / name)
    assert points_of(tmp_path / name).tolist() == [[0, 3, 6], [2, 5, 8]]


@pytest.mark.parametrize("ending", ["\n", "\r", "\r\n"])
def test_a_long_text_cloud_is_read_whole_with_any_line_ending(tmp_path, ending):
    (tmp_path / "a.xyz").write_text(f"1.5 2.5 3.5{ending}" * 50_000, newline="")
    assert points_of(tmp_path / "a.xyz").shape == (50_000, 3)
