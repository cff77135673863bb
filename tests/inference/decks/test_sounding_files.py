import json

import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Transformer

from inference.decks.sites import Site
from inference.decks.sounding_files import read_soundings
from inference.errors import Unusable
from inference.vectors import write_layer
from tests.inference.decks.thermograms import UTM
from tests.support import zip_of

SITE = Site(shapely.box(0, 0, 1000, 200), 0.05, False, 1200, False, UTM["transform"], UTM["crs"])
EAST, NORTH = [500_012.5, 500_030], [5_299_997, 5_299_992.75]
LON, LAT = Transformer.from_crs(UTM["crs"], "EPSG:4326", always_xy=True).transform(EAST, NORTH)
EXPECTED = [(False, 1212.5, 3), (True, 1230, 7.25)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="site.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content if type(content) is bytes else content.encode())
        found = read_soundings(tmp_path / name, SITE, name=name)
        places = [SITE.station_of(*shape.centroid.coords[0]) for shape, *_ in found]
        return [(row.hollow, *np.round(at, 2)) for row, at in zip(found, places, strict=True)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "station,offset,result\n1212.5,3,solid\n1230,7.25,hollow\n1231,2,\n",
        "\ufeffPark, NB\n\nSTATION (m);Offset [m];Result\n1212,5;3;Sound\n1230;7,25;DELAM\n",
        'Sta.,Offset,Delaminated\n"1,230",7.25,Yes\n"1,212.5",3,no\n',
        "station,offset,result\n1212.5 m,300 cm,solid\n1230m,7.25,hollow\n",
        "chainage\toffset_cm\thollow\n1+212.5\t300\t0\n1+230\t725\t1\n",
        "station_ft,offset_ft,result\n39+78.02,9.843,ok\n40+35.43,23.786,drummy\n",
        "station,offset,result\n(m),(ft),\n1212.5,9.843,solid\n1230,23.786,hollow\n",
        f"Easting,Northing,Result\n{EAST[0]},{NORTH[0]},solid\n{EAST[1]},{NORTH[1]},hollow\n",
        f"lat,lon,station,offset,result\n{LAT[0]},{LON[0]},,,solid\n,,1230,7.25,hollow\n",
    ],
)
def test_tables_are_read_as_people_save_them(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("station,offset,result\n1210,3,yes\n", 'Line 2 says "yes", which is neither'),
        ("station,offset,result\n1210,3,solid\n10,3,solid\n", "Line 3 lies off the deck"),
        ("station,offset,result\n1210,,solid\n", "Line 2 has no place"),
        ("station;offset;result\n1,210;3;solid\n", "decimals or thousands"),
        ("station,offset,result\n1210,3 or so,solid\n", "not a number"),
        (f"station,offset,x,y,result\n1240,3,{EAST[0]},{NORTH[0]},solid\n", "places that disagree"),
        ("station,offset,result\n1210,3,\n", "No row has a result"),
        ("station,offset,depth\n1210,3,4\n", 'no column "result"'),
        ("station,offset,length,result\n1210,3,2,solid\n", "both a length and a width"),
        ("station,offset,area_m2,result\n1210,3,9,solid\n", "both a length and a width"),
        ("station,offset,length (yd),result\n1210,3,2,solid\n", "is not known"),
        ("place,result\nR1,solid\n", "does not say where"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(read, text, said):
    with pytest.raises(Unusable, match=said):
        read(text)


@pytest.mark.parametrize(
    "sizes",
    [
        "Length (\u2033);Width (inches)\n30;18",
        "length;width\n2'6;1' 6\u2033",
        "Length ft;Width\n2,5;45,72 cm",
    ],
)
def test_sizes_are_read_in_feet_and_inches(tmp_path, sizes):
    headings, cells = sizes.split("\n")
    (path := tmp_path / "a.csv").write_text(f"sta;offset;result;{headings}\n1210;3;dull;{cells}\n")
    ((shape, *_),) = read_soundings(path, SITE, name="a")
    assert SITE.area(shape.area) == pytest.approx(0.762 * 0.4572)


def test_gis_files_are_placed_by_their_own_coordinate_systems(read, tmp_path):
    results, points = ["solid", "hollow"], shapely.points(LON, LAT)
    features = [
        {"type": "Feature", "geometry": point.__geo_interface__, "properties": {"Result": result}}
        for point, result in zip(points, results, strict=True)
    ]
    assert read(json.dumps({"features": features}), "a.geojson") == EXPECTED
    table, options = pd.DataFrame({"result": results}), {"geometry_type": "Polygon", "note": ""}
    write_layer(
        tmp_path / "a.gpkg", "drag", shapely.buffer(points, 1e-5), table, crs="EPSG:4326", **options
    )
    assert read(None, "a.gpkg") == EXPECTED
    squares = shapely.buffer(shapely.points(EAST, NORTH), 1, cap_style="square")
    write_layer(tmp_path / "b.shp", "b", squares, table, crs=UTM["crs"], **options)
    archive = zip_of({f"Drag/{f.name.upper()}": f.read_bytes() for f in tmp_path.glob("b.*")})
    assert read(archive, "drag.zip") == EXPECTED
    with pytest.raises(Unusable, match="cannot be related"):
        read(json.dumps({"features": features, "crs": "EPSG:999999"}), "a.geojson")
    with pytest.raises(Unusable, match="or is damaged"):
        read("[1, 2]", "a.geojson")
