import numpy as np
import pandas as pd
import pytest

from crackgen.images import UnreadableFile
from inference.facades.grids import pattern_from_grid

X, Y = np.meshgrid(np.arange(80) / 10 + 0.05, np.arange(30)[::-1] / 10 + 0.05)


def cracked_wall():
    """8 by 3 m, with a window, a door, and a crack from (1, 0) to (3, 2) that closes from 12 mm."""
    widths = np.where((abs(X - 1 - Y) < 0.01) & (Y < 2), 12 - 5 * Y, 0)
    widths[((X > 4) & (X < 5) & (Y > 1) & (Y < 2)) | ((X > 6) & (X < 7) & (Y < 2))] = np.nan
    return widths


def assert_is_that_wall(pattern):
    assert pattern.facade.size == pytest.approx((8, 3))
    assert [(o.kind, o.bounds) for o in pattern.facade.openings] == [
        ("door", pytest.approx((6, 0, 7, 2), abs=0.11)),
        ("window", pytest.approx((4, 1, 5, 2), abs=0.11)),
    ]
    (crack,) = pattern.cracks
    assert np.array(crack.points_m)[[0, -1]] == pytest.approx(np.array([(1, 0), (3, 2)]), abs=0.16)
    assert (crack.widths_mm[0], crack.widths_mm[-1]) == pytest.approx((12, 2.5), abs=1)


def test_a_smeared_noisy_crack_is_one_line_with_its_peak_widths():
    band = (12 - 5 * Y) * np.exp(-(((X - 1 - Y) / 0.12) ** 2)) * (Y < 2)
    noise = abs(np.random.default_rng(0).normal(0, 0.1, X.shape))
    assert_is_that_wall(pattern_from_grid(0 * cracked_wall() + band + noise))


def points(path, widths, heading="Crack width"):
    table = pd.DataFrame({"Node": 0, "X [mm]": X.ravel(), "Y [mm]": 0, "Z [mm]": Y.ravel()}) * 1000
    table.assign(**{heading: widths.ravel()}).dropna().to_csv(path, index=False)


def in_centimetres(path, widths, header):
    rows = np.column_stack([100 * X.ravel(), 100 * Y.ravel(), widths.ravel() / 10])
    np.savetxt(path, rows, delimiter=";", header=header, comments="")


SAVERS = {
    "cm.csv": lambda path, w: in_centimetres(path, w, "X (cm);Y (cm);Width (cm)"),
    "units.csv": lambda path, w: in_centimetres(path, w, "x;y;width\n[cm];[cm];[cm]"),
    "a.npy": np.save,
    "savetxt.txt": lambda path, w: np.savetxt(path, w, header="Step 40"),
    "pandas.csv": lambda path, w: pd.DataFrame(w).to_csv(path),
    "numbered.csv": lambda path, w: pd.DataFrame(w).to_csv(path, index=False),
    "dutch.CSV": lambda path, w: path.write_text(
        "Scheurwijdte\n\n" + pd.DataFrame(w).to_csv(sep=";", decimal=",", index=False, header=False)
    ),
    "upward.csv": lambda path, w: pd.DataFrame(w, Y[:, 0], X[0])[::-1].to_csv(path),
    "points.csv": points,
    "metres.csv": lambda path, w: points(path, w / 1000, "Ecw1 [m]"),
    "microns.csv": lambda path, w: points(path, w * 1000, "width_µm"),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_way_of_saving_a_grid_gives_the_same_pattern(tmp_path, name):
    SAVERS[name](tmp_path / name, cracked_wall())
    assert_is_that_wall(pattern_from_grid(tmp_path / name))


def test_a_sound_wall_has_no_cracks_and_empty_cells_around_a_crack_are_wall(tmp_path):
    assert pattern_from_grid(np.full((5, 9), 0.02)).cracks == ()
    sparse = np.where(cracked_wall() > 0, cracked_wall(), np.nan)
    nodes = pd.DataFrame({"x": X.ravel(), "y": Y.ravel(), "w": sparse.ravel()})
    nodes.to_csv(listed := tmp_path / "listed.csv", index=False)
    pd.DataFrame(sparse, Y[:, 0], X[0]).to_csv(labelled := tmp_path / "labelled.csv")
    for found in map(pattern_from_grid, (sparse, listed, labelled)):
        assert (found.facade.width_m, found.facade.openings, len(found.cracks)) == (8, (), 1)
    nodes.dropna().to_csv(listed, index=False)
    pd.DataFrame(sparse).to_csv(bare := tmp_path / "bare.csv", index=False)
    for path in (listed, bare):
        with pytest.raises(UnreadableFile, match="edges are not known"):
            pattern_from_grid(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "0,0,0,0\n0,1,oops,0\n0,0,0,0", "Line 2 has 'oops'"),
        ("a.csv", "0,0,0\n0,0,0\n0,0,0\n0,1", "Line 4 does not have 3 cells"),
        ("a.csv", "name,cause\nwall,heave", "not a grid of crack widths"),
        ("a.csv", "x,y,sxx,syy\n0,0,1,1", 'Name one column "width_mm"'),
        ("a.csv", "\n".join(f"{n % 9},{n // 9},0.5" for n in range(45)), "a list of points"),
        ("a.csv", "x;y;w\n0;0;0\n500;0;0,5\n1.000;300;0", "'1.000'. Export it without thousands"),
        ("a.csv", ";0;500;1,000\n0;0;0;0\n1;0;2;0\n2;0;0;0", "without thousands"),
        ("a.npy", "text", "not a whole NumPy array"),
    ],
)
def test_a_bad_grid_is_refused_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UnreadableFile, match=message):
        pattern_from_grid(tmp_path / name)


def test_the_nodes_of_an_irregular_mesh_give_the_same_crack_and_openings(tmp_path):
    shifts = np.random.default_rng(0).uniform(-0.02, 0.02, (2, X.size))
    nodes = {"x": X.ravel() + shifts[0], "y": Y.ravel() + shifts[1], "w": cracked_wall().ravel()}
    pd.DataFrame(nodes).dropna().to_csv(tmp_path / "mesh.csv", index=False)
    pattern = pattern_from_grid(tmp_path / "mesh.csv")
    (crack,), (door, window) = pattern.cracks, pattern.facade.openings
    assert crack.points_m[-1] == pytest.approx((3, 2), abs=0.2)
    assert door.bounds + window.bounds == pytest.approx((6, 0, 7, 2, 4, 1, 5, 2), abs=0.2)


GABLE = np.where(3 - abs(X - 4) / 4 < Y, np.nan, 0)


@pytest.mark.parametrize("widths", [cracked_wall(), GABLE])
def test_a_grid_whose_rows_run_from_the_ground_is_refused(widths):
    with pytest.raises(UnreadableFile, match="upside down"):
        pattern_from_grid(widths[::-1])


def test_the_way_up_that_is_said_overrules_the_coordinates(tmp_path):
    pd.DataFrame(cracked_wall(), 3 - Y[:, 0], X[0]).to_csv(downward := tmp_path / "y down.csv")
    pd.DataFrame(cracked_wall(), Y[:, 0], X[0])[::-1].T.to_csv(sideways := tmp_path / "x down.csv")
    assert_is_that_wall(pattern_from_grid(downward, up="top"))
    assert_is_that_wall(pattern_from_grid(sideways, up="right"))


def test_a_single_number_is_refused_whichever_way_up():
    with pytest.raises(UnreadableFile, match="two axes"):
        pattern_from_grid(3, up="bottom")


def test_the_sky_beside_a_gable_gives_its_outline():
    facade = pattern_from_grid(GABLE).facade
    corners = [(0, 0), (8, 0), (8, 2), (4, 3), (0, 2)]
    assert np.array(facade.outline_m) == pytest.approx(np.array(corners), abs=0.2)
