"""No file makes a reader open another file or an address."""

import json
import re
from contextlib import suppress

import laspy
import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio
import shapely
from laspy.vlrs.known import WktCoordinateSystemVlr
from PIL import Image
from safetensors.numpy import load_file, save_file

from crackgen.images import UnreadableFile, open_image
from inference.decks.thermal.converting import convert
from inference.errors import Unusable
from inference.facades.reading import read_facade
from inference.references import require_no_reference
from inference.segmentation.cards import read_card, starter_of
from inference.segmentation.rasters import open_raster
from inference.tunnels.clouds import agreed_crs
from inference.vectors import read_layers
from labelling.agreement.ratings import TableError
from labelling.agreement.tables import read_ratings
from tests.guards import samples
from tests.guards.samples import packed, saved
from tests.inference.decks.thermograms import deck, save_tiff
from tests.support import encode

UTM = pyproj.CRS(32614).to_wkt("WKT1_GDAL")
UNLISTED = re.sub(r',AUTHORITY\["EPSG","(32614|4326)"]', "", UTM).replace("WGS", "Site")
SYSTEMS = {
    "grid": UNLISTED.replace('AUTHORITY["EPSG","6326"]', 'EXTENSION["PROJ4_GRIDS","@"]'),
    "string": UNLISTED[:-1] + ',EXTENSION["PROJ4","+proj=utm +zone=14 +nadgrids=@ +wktext"]]',
    "init": UNLISTED[:-1] + ',EXTENSION["PROJ4","+init=@:a +wktext"]]',
    "method": UNLISTED.replace("Transverse_Mercator", "PROJ tinshift file=@"),
}


@pytest.fixture(params=["file", "address"])
def target(request, elsewhere):
    """What the upload names. The test fails if that is opened."""
    private = elsewhere.file("private.tif", encode(Image.new("F", (8, 8)), "TIFF"))
    yield str(private) if request.param == "file" else f"{elsewhere.url}/private.tif"
    assert not elsewhere.touched()


def for_gdal(target):
    return target.replace("http:", "/vsicurl/http:")


def vrt(target):
    source = f"<SimpleSource><SourceFilename>{for_gdal(target)}</SourceFilename></SimpleSource>"
    band = f'<VRTRasterBand band="1">{source}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="8" rasterYSize="8">{band}</VRTDataset>'


def look_at(path):
    with open_raster(path) as raster:
        return raster.read(raster.extent), raster.read_thinned(raster.extent, 8)


@pytest.mark.parametrize("kind", ["file", "address"])
def test_the_watch_notices_gdal_when_it_is_not_guarded(elsewhere, tmp_path, kind):
    named = str(elsewhere.file("a.tif")) if kind == "file" else f"{elsewhere.url}/a.tif"
    with (
        suppress(rasterio.RasterioIOError),
        rasterio.open(saved(tmp_path / "a.tif", vrt(named))) as f,
    ):
        f.read()
    assert elsewhere.touched()


def test_a_vrt_is_no_raster_under_any_name(target, tmp_path):
    for name in ("map.tif", "map.png", "map.vrt"):
        with pytest.raises(Unusable, match="not a raster"):
            look_at(saved(tmp_path / name, vrt(target)))
        with pytest.raises(Unusable, match="neither a thermal image"):
            convert(tmp_path / name, tmp_path / "out.tif")


def test_a_path_of_gdals_is_no_file(elsewhere, tmp_path):
    with pytest.raises(Unusable, match="not a file"):
        look_at(tmp_path / for_gdal(f"{elsewhere.url}/a.tif"))
    assert not elsewhere.touched()


@pytest.mark.parametrize("key", ["OVERVIEW_FILE", "overview_file"])
def test_a_geotiff_cannot_name_its_overviews(target, tmp_path, key):
    item = f'<Item name="{key}" domain="OVERVIEWS">{for_gdal(target)}</Item>'
    tags = {42112: f"<GDALMetadata>{item}</GDALMetadata>"}
    Image.new("F", (64, 64)).save(path := tmp_path / "map.tif", tiffinfo=tags)
    with pytest.raises(Unusable, match="refers to another file"):
        look_at(path)


@pytest.mark.parametrize("ending", [".ovr", ".MSK"])
def test_a_sidecar_is_held_to_the_same_formats(target, tmp_path, ending):
    saved(tmp_path / f"map.tif{ending}", vrt(target))
    with pytest.raises(Unusable, match="not a raster"):
        look_at(save_tiff(tmp_path / "map.tif", deck()[0]))


def test_a_world_file_still_places_a_picture(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "map.png")
    saved(tmp_path / "map.pgw", "2\n0\n0\n-2\n101\n199\n")
    with open_raster(tmp_path / "map.png") as raster:
        assert raster.place["transform"][:6] == (2, 0, 100, 0, -2, 200)


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_coordinate_system_cannot_name_a_file(target, tmp_path, system):
    wkt = SYSTEMS[system].replace("@", target)
    text = f"ESRI PE String = {wkt}|"
    tags = {34735: (1, 1, 0, 2, 1024, 0, 1, 32767, 3073, 34737, len(text), 0), 34737: text}
    tags |= {33550: (0.1, 0.1, 0.0), 33922: (0.0, 0.0, 0.0, 5e5, 5e6, 0.0)}
    for big in (False, True):
        Image.fromarray(deck()[0]).save(path := tmp_path / "a.tif", tiffinfo=tags, big_tiff=big)
        with pytest.raises(Unusable, match="refers to another file"):
            convert(path, tmp_path / "out.tif", units="C")

    pyogrio.raw.write(
        tmp_path / "a.shp", [samples.LINE.wkb], [], [], geometry_type="LineString", crs=UTM
    )
    shapefile = {"a.shp": (tmp_path / "a.shp").read_bytes(), "a.prj": wkt}
    change = f"UPDATE gpkg_spatial_ref_sys SET definition = '{wkt}', organization = 'NONE'"
    for path in (
        saved(tmp_path / "a.zip", packed(shapefile)),
        samples.geopackage(tmp_path / "a.gpkg", change),
    ):
        with pytest.raises(Unusable, match="refers to another file"):
            read_layers(path, name="a")

    (cloud := laspy.create(point_format=6)).header.vlrs.append(WktCoordinateSystemVlr(wkt))
    cloud.write(tmp_path / "a.las")
    with pytest.raises(Unusable, match="refers to another file"):
        agreed_crs([tmp_path / "a.las"])


def test_ordinary_coordinate_systems_pass():
    geoid = 'VERT_DATUM["NAVD88",2005,EXTENSION["PROJ4_GRIDS","g2012a_conus.gtx"]]'
    for code in ("EPSG:3857", "EPSG:27700", "EPSG:2263+5703"):
        for form in ("WKT1_GDAL", "WKT1_ESRI", "WKT2_2019"):
            require_no_reference((geoid + pyproj.CRS(code).to_wkt(form)).encode(), code)


def test_a_geojson_link_to_its_coordinate_system_is_not_followed(target, tmp_path):
    crs = {"type": "link", "properties": {"href": target, "type": "ogcwkt"}}
    (layer,) = read_layers(saved(tmp_path / "a.geojson", samples.geojson(crs=crs)), name="a")
    assert (layer.crs, *layer.shapes) == (None, samples.LINE)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.json"])
def test_a_vrt_is_no_layer_under_any_name(target, tmp_path, name):
    layer = f'<OGRVRTLayer name="a"><SrcDataSource>{for_gdal(target)}</SrcDataSource></OGRVRTLayer>'
    content = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    for path in (
        saved(tmp_path / name, content),
        saved(tmp_path / "a.zip", packed({name: content})),
    ):
        with pytest.raises(Unusable, match="not a GeoPackage"):
            read_layers(path, name="a")


def test_a_geopackages_virtual_tables_and_views_are_never_run(target, tmp_path):
    virtual = f"CREATE VIRTUAL TABLE other USING VirtualOGR(''{for_gdal(target)}'')"
    script = f"""
        CREATE VIEW endless AS WITH RECURSIVE n(fid) AS (SELECT 1 UNION ALL SELECT fid + 1 FROM n)
            SELECT fid, NULL AS geom FROM n;
        PRAGMA writable_schema = ON;
        INSERT INTO sqlite_master VALUES ('table', 'other', 'other', 0, '{virtual}');"""
    (layer,) = read_layers(samples.geopackage(tmp_path / "a.gpkg", script), name="a")
    assert shapely.equals(layer.shapes, samples.LINE).tolist() == [True]
    for name in ("endless", "other"):
        listed = f"INSERT INTO gpkg_contents (table_name, data_type) VALUES ('{name}', 'features');"
        with pytest.raises(Unusable, match=f"layer {name} of a is a view"):
            read_layers(samples.geopackage(tmp_path / f"{name}.gpkg", listed + script), name="a")


@pytest.mark.parametrize(
    "opening",
    [
        '<!DOCTYPE e57Root [<!ENTITY % a SYSTEM "@"> %a;]><e57Root',
        '<!DOCTYPE e57Root SYSTEM "@"><e57Root',
        '<e57Root xmlns:s="http://www.w3.org/2001/XMLSchema-instance" s:schemaLocation="urn:a @"',
    ],
)
def test_an_e57_cannot_name_an_entity_or_a_schema(target, tmp_path, opening):
    def edit(xml):
        return xml.replace("<e57Root", opening.replace("@", target))

    assert samples.count_points(samples.e57(tmp_path / "plain.e57")) == 40
    with pytest.raises(Unusable, match="refers to another file"):
        samples.count_points(samples.e57(tmp_path / "a.e57", edit))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_workbook_cannot_declare_an_entity(target, tmp_path, encoding):
    parts, sheet = samples.workbook_parts(), "xl/worksheets/sheet1.xml"
    declared = f'<!DOCTYPE worksheet [<!ENTITY a SYSTEM "{target}">]>'
    parts[sheet] = (declared + parts[sheet].decode().replace("ann", "&a;")).encode(encoding)
    with pytest.raises(TableError, match="not a whole Excel workbook"):
        read_ratings(saved(tmp_path / "a.xlsx", packed(parts)))


def test_a_cameras_xmp_is_not_parsed_as_xml(target, tmp_path):
    xmp = f'<!DOCTYPE x [<!ENTITY a SYSTEM "{target}">]><x xmlns:c="c"><c:cameraModel>&a;</x>'
    Image.fromarray(deck()[0]).save(path := tmp_path / "a.tif", tiffinfo={700: xmp.encode()})
    assert convert(path, tmp_path / "out.tif", units="C").camera == "&a;"


def test_postscript_svg_and_dxf_are_never_interpreted(target, tmp_path):
    for name, content in {
        "a.eps": f"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n%%EndComments\n({target}) run",
        "a.svg": f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{target}"/></svg>',
        "a.dxf": f"0\nSECTION\n2\nBLOCKS\n0\nBLOCK\n70\n4\n1\n{target}\n0\nENDBLK\n0\nEOF\n",
    }.items():
        for path in (saved(tmp_path / name, content), saved(tmp_path / "a.png", content)):
            for read in (open_image, read_facade):
                with pytest.raises(UnreadableFile, match="PNG or JPEG") as refusal:
                    read(path)
                assert type(refusal.value.__cause__).__name__ in (
                    "NoneType",
                    "UnidentifiedImageError",
                )


class Opener:
    """Unpickling it opens the file."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return open, (self.path,)


def test_neither_a_grid_nor_a_model_is_ever_unpickled(elsewhere, tmp_path):
    np.save(path := tmp_path / "a.npy", np.array([Opener(elsewhere.file("a"))]), allow_pickle=True)
    with pytest.raises(UnreadableFile, match="NumPy array"):
        read_facade(path)
    pickled = path.read_bytes().partition(b"\n")[2]
    for content in (pickled, packed({"model/data.pkl": pickled})):
        with pytest.raises(Unusable, match="not a segmentation model"):
            read_card(saved(tmp_path / "a.safetensors", content))
    assert not elsewhere.touched()


@pytest.mark.parametrize("network", ["os.system", "someone/resnet18", {"width": 10**6}])
def test_a_model_names_one_of_our_networks_and_nothing_else(tmp_path, network):
    card = read_card(starter := starter_of("cracks")).model_dump(mode="json")
    card["recipe"]["network"] = network
    save_file(load_file(starter), path := tmp_path / "a.safetensors", {"fissura": json.dumps(card)})
    with pytest.raises(Unusable, match="not a segmentation model"):
        read_card(path)
