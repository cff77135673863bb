import json
from dataclasses import replace

import laspy
import numpy as np
import pytest
import rasterio
from django.core.management import CommandError
from scipy.spatial import KDTree

from benchmarks.unrolling import measure
from inference.tunnels.caveats import caveats
from inference.tunnels.lining import Lining
from inference.tunnels.mapping import TOE_M
from inference.tunnels.simulation.scans import Scan
from inference.tunnels.unrolling import unroll

SHORT = Scan(length_m=12, spacing_m=0.02, seed=1)


def layer(path):
    """Its values, and each pixel's chainage and distance to the right of the crown."""
    with rasterio.open(path) as file:
        rows, columns = np.indices(file.shape) + 0.5
        return file.read(1), *(file.transform @ (columns, rows))


def write_xyz(path, points):
    np.savetxt(path, points, "%.4f")
    return path


@pytest.fixture(scope="module")
def unrolled(tmp_path_factory):
    folder, scan = tmp_path_factory.mktemp("unrolled"), Scan(length_m=24, seed=2)
    return scan, folder, unroll([scan.write(folder / "scan.laz")], folder, pixel_mm=10)


def test_a_curved_cluttered_horseshoe_is_unrolled_with_its_damage(unrolled):
    scan, folder, report = unrolled
    found = measure(scan, folder)
    assert found["spread"] < 1.5
    assert found["area"] == pytest.approx(1, abs=0.03)
    assert (found["bulge"], found["spall"]) == pytest.approx((1, 1), abs=0.2)
    bulge = report["greatest_bulge"]
    assert (bulge["chainage_m"], bulge["from_crown_m"]) == pytest.approx(scan.bulge_at, abs=0.4)
    assert bulge["side"] == "right"


def test_holes_niches_and_cables_are_not_assessed_and_gaps_between_points_are(unrolled):
    scan, folder, report = unrolled
    depth, along, across = layer(folder / "depth.tif")
    girth = scan.half_girth_m
    hole = np.hypot(along - 0.85 * scan.length_m, across - 1)
    assert np.isnan(depth[hole < 0.37]).all()
    assert np.isnan(depth[(hole > 0.43) & (abs(across) < 0.55 * girth)]).mean() < 0.002
    assert np.isnan(depth[(abs(along - 12) < 0.4) & (abs(across + girth - 0.9) < 0.8)]).all()
    assert np.isnan(depth[abs(across + 0.7 * girth + 0.02 * np.sin(3 * along)) < 0.01]).mean() > 0.8
    assert np.nanquantile(depth, 0.999) < 45
    assert 0.8 < report["not_assessed_percent"] < 4


def test_a_pixel_maps_back_to_the_point_that_made_it(unrolled):
    scan, folder, _ = unrolled
    depth, along, across = layer(folder / "depth.tif")
    lining, rng = Lining.load(folder / "lining.npz"), np.random.default_rng(0)
    chosen = rng.choice(np.flatnonzero(np.isfinite(depth)), 300)
    along, across, depth = (values.flat[chosen] for values in (along, across, depth))
    cloud = np.concatenate(list(scan.chunks()))
    tree = KDTree(cloud, leafsize=256, balanced_tree=False, compact_nodes=False)  # Built quickly.
    distances, nearest = tree.query(placed := lining.in_cloud(along, across, depth).T)
    assert np.median(distances) < 0.006
    assert abs((cloud[nearest] - placed).mean(axis=0)).max() < 0.001
    true = scan.on_lining(along, across, depth / 1000)
    assert np.median(np.linalg.norm(placed - true, axis=1)) < 0.03


def test_the_raster_is_not_half_a_pixel_off_its_points(tmp_path):
    scan = replace(SHORT, clutter=False, damage=False, spacing_m=0.01, length_m=5)
    along, across = np.random.default_rng(0).uniform([0.5, -4], [4.5, 4], (150, 2)).T
    cloud = np.concatenate(list(scan.chunks()))
    pits = scan.on_lining(along, across, -0.07)
    unroll(
        [write_xyz(tmp_path / "a.xyz", [*cloud[::4], *pits.repeat(50, 0)])], tmp_path, pixel_mm=40
    )
    depth, along, across = layer(tmp_path / "depth.tif")
    deep = depth < -55
    placed = Lining.load(tmp_path / "lining.npz").in_cloud(along[deep], across[deep], -70).T
    misses = pits[KDTree(pits).query(placed)[1]] - placed
    assert deep.sum() > 140
    assert np.linalg.norm(misses, axis=1).max() < 0.035
    assert np.linalg.norm(misses.mean(axis=0)) < 0.004


@pytest.mark.parametrize(("heading_deg", "reverse"), [(10, False), (10, True), (190, False)])
def test_nothing_is_mirrored(tmp_path, fissura, heading_deg, reverse):
    scan = replace(SHORT, heading_deg=heading_deg)
    options = ["--pixel-mm", 20, "--start-chainage", 1000, "--sides", "down", "up"]
    fissura(
        "unroll",
        scan.write(tmp_path / "a.las"),
        "--out",
        tmp_path,
        *options,
        *["--reverse"] * reverse,
    )
    bulge = json.loads((tmp_path / "report.json").read_text())["greatest_bulge"]
    with_the_scan = (heading_deg == 10) != reverse
    along = scan.bulge_at[0] if with_the_scan else scan.length_m - scan.bulge_at[0]
    assert bulge["chainage_m"] == pytest.approx(1000 + along, abs=0.4)
    assert bulge["side"] == ("up" if with_the_scan else "down")
    # Seen from the track, the picture's right, its top and the way to the viewer are right-handed.
    _, along, across = layer(tmp_path / "depth.tif")
    rows, columns = [100, 100, 90, 100], [100, 110, 100, 100]
    lining = Lining.load(tmp_path / "lining.npz")
    places = lining.in_cloud(along[rows, columns], across[rows, columns], [0, 0, 0, 100])
    assert np.linalg.det(places[:, 1:] - places[:, :1]) > 0


@pytest.mark.parametrize(
    "changes",
    [
        {"length_m": 2.5, "damage": False, "heading_deg": 70},
        {"length_m": 3, "width_m": 8, "damage": False, "heading_deg": 30, "spacing_m": 0.02},
        {"profile": "arch", "width_m": 3.2},
        {"profile": "ellipse", "width_m": 8.2, "curve_radius_m": -100, "spacing_m": 0.03},
        {"profile": "circle", "grade": 0.1, "clutter": False},
    ],
)
def test_other_shapes_and_a_scan_shorter_than_it_is_wide(tmp_path, changes):
    scan = replace(SHORT, **changes)
    unroll([scan.write(tmp_path / "a.las")], tmp_path, pixel_mm=20)
    found = measure(scan, tmp_path)
    assert found["spread"] < 1.5
    assert found["area"] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("per_metre", "units"), [(1000, None), (1 / 0.3048, "ft")])
def test_units_files_and_order_make_no_difference(tmp_path, per_metre, units):
    scan = replace(SHORT, length_m=6, damage=False)
    expected = unroll([scan.write(tmp_path / "a.las")], tmp_path, pixel_mm=20)
    points = np.concatenate(list(scan.chunks())) * per_metre
    halves = np.array_split(points[np.argsort(points[:, 2])], 2)
    clouds = [write_xyz(tmp_path / f"{n}.xyz", half) for n, half in enumerate(halves)]
    report = unroll(clouds, tmp_path, pixel_mm=20, units=units)
    for key in ("length_m", "lining_area_m2", "depth_spread_mm"):
        assert report[key] == pytest.approx(expected[key], rel=0.02)
    assert np.divide(report["crown_at_end"], per_metre) == pytest.approx(
        expected["crown_at_end"], abs=0.03
    )


def test_a_cutting_outside_the_portal_and_a_gap_in_the_scan_do_not_bend_the_fit(tmp_path):
    scan = replace(SHORT, length_m=24, heading_deg=0, spacing_m=0.03)
    tunnel = np.concatenate(list(scan.chunks())) - scan.origin
    x, y = np.random.default_rng(0).uniform([-20, -10], [0, 10], (100_000, 2)).T
    cutting = np.column_stack([x, y, 0.8 * np.maximum(abs(y) - 3, 0) - 2.6])
    points = np.concatenate([tunnel[abs(tunnel[:, 0] - 12) > 2], cutting])
    report = unroll([write_xyz(tmp_path / "a.xyz", points)], tmp_path, pixel_mm=30)
    assert measure(scan, tmp_path)["spread"] < 1.5
    assert (report["length_m"], report["width_m"]) == pytest.approx((24, 4.6), abs=0.1)
    assessed = 20 / 24 * (1 - TOE_M / scan.half_girth_m)
    assert report["not_assessed_percent"] == pytest.approx(100 - 100 * assessed, abs=3)


def test_a_cylinder_leaves_the_tunnels_shape_in_the_depth(unrolled, tmp_path):
    _, folder, fitted = unrolled
    report = unroll([folder / "scan.laz"], tmp_path, pixel_mm=20, cylinder=True)
    assert report["depth_spread_mm"] > 15 * fitted["depth_spread_mm"]


def test_a_sparse_cloud_is_unrolled_but_shows_no_joints(tmp_path, fissura):
    cloud = replace(SHORT, spacing_m=0.06).write(tmp_path / "a.las")
    assert "but not its joints" in fissura("unroll", cloud, "--out", tmp_path, "--pixel-mm", 10)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["point_spacing_mm"] == pytest.approx(60, rel=0.1)
    assert report["length_m"] == pytest.approx(12, abs=0.1)


@pytest.mark.parametrize(
    ("step_mm", "said"), [(1, None), (10, "hides shallow joints"), (20, "it is not segmented")]
)
def test_coordinates_in_coarse_steps_are_named(tmp_path, step_mm, said):
    scan = Scan(length_m=3, width_m=2, spacing_m=0.013, clutter=False, damage=False)
    header = laspy.LasHeader(point_format=0)
    header.scales, header.offsets = np.full(3, step_mm / 1000), scan.origin
    cloud = laspy.LasData(header)
    cloud.xyz = np.concatenate(list(scan.chunks()))
    cloud.write(tmp_path / "a.las")
    report = unroll([tmp_path / "a.las"], tmp_path, pixel_mm=14)
    assert (report["coordinate_step_mm"], report["shows_joints"]) == (step_mm, step_mm < 20)
    assert (said or "In a scan under") in caveats(report)[0]


def test_what_is_no_tunnel_is_refused_and_leaves_nothing(data, tmp_path, fissura):
    rng = np.random.default_rng(0)
    ball = rng.normal(size=(20_000, 3))
    tunnel = np.concatenate(list(replace(SHORT, spacing_m=0.08).chunks())) - SHORT.origin
    made = {
        "no one direction": 3 * ball / np.linalg.norm(ball, axis=1, keepdims=True),
        "does not look like a tunnel": rng.uniform(0, 5, (20_000, 3)),
        "up and down": tunnel[:, ::-1],
        "not look like a tunnel": tunnel[tunnel[:, 2] < -1],
        "give its units": tunnel / 0.3048,
    }
    cases = {
        message: write_xyz(tmp_path / f"{n}.xyz", points)
        for n, (message, points) in enumerate(made.items())
    }
    cases |= {
        "nearly flat": data / "formats/las/plane.laz",
        "only 4 points": data / "formats/e57/A4.e57",
        "tunnel": data / "formats/e57/bunnyInt32.e57",
        "not a cloud": data / "formats/expected.json",
    }
    for message, cloud in cases.items():
        with pytest.raises(CommandError, match=message):
            fissura("unroll", cloud, "--out", tmp_path / "out")
    assert not [path for path in tmp_path.iterdir() if path.is_dir() and path.name != "home"]
