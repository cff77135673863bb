"""What is too large, or only claims to be, is refused within the memory and time of `capped`."""

import io
import json
import os
import re
import struct
import zipfile
import zlib

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.test import Client
from PIL import Image

from inference.errors import Unusable
from inference.registry.masks.actions import new_upload
from inference.registry.models import DataSet
from inference.tunnels import tracing
from inference.tunnels.drawing import sheet_for
from tests.guards import samples
from tests.guards.samples import packed, patched, saved
from tests.inference.surveys.steps import post
from tests.support import encode

MB = 2**20
SHEET = "xl/worksheets/sheet1.xml"


def sparse(path, megabytes):
    os.truncate(saved(path, "a,b\n"), megabytes * MB + 1)
    return path


def png(width, height):
    content = bytearray(encode(Image.new("L", (8, 8))))
    struct.pack_into(">II", content, 16, width, height)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    return content


def tiff(width, height, *, bands=1, tile=16):
    """Floats under Deflate, of which only the header is there."""
    tags = {256: width, 257: height, 258: 32, 259: 8, 262: 1, 277: bands, 322: tile, 323: tile}
    tags |= {324: 8, 325: 8, 339: 3}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return struct.pack("<2sHIH", b"II", 42, 8, len(tags)) + entries + bytes(4)


def zeros_zip(files, name, *, claiming=None):
    """With a last member of 1 GB of zeros, made by repeating one block of Deflate."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for other in files.keys() - {name}:
            archive.writestr(other, files[other])
        archive.writestr(name, block * 1024 + packer.flush())
        member = archive.getinfo(name)
        member.compress_type, member.file_size = zipfile.ZIP_DEFLATED, claiming or 1024 * MB
        member.CRC = zlib.crc32(bytes(claiming or 0))
    return file.getvalue()


def long_list(count, *, claiming=0):
    """One member, listed again and again."""
    content = packed({"a.png": b""})
    start, end = content.index(b"PK\1\2"), content.index(b"PK\5\6")
    struct.pack_into("<I", entry := bytearray(content[start:end]), 24, claiming)
    entries = entry * count
    return content[:start] + entries + struct.pack("<4s8xII2x", b"PK\5\6", len(entries), start)


def workbook(old, new, part=SHEET):
    parts = samples.workbook_parts()
    assert old in parts[part]
    return packed(parts | {part: parts[part].replace(old, new)})


def npy(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def ply(count, kind="float"):
    fields = "".join(f"property {kind} {axis}\n" for axis in "xyz")
    return f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{fields}end_header\n"


def laz(path, where, value, point_format=0):
    content = samples.las(path, point_format).read_bytes()
    (points,) = struct.unpack_from("<I", content, 96)
    (table,) = struct.unpack_from("<q", content, points)
    size = content.index(b"laszip encoded") + 52 + 12
    at = {"chunks": table + 4, "chunk size": size, "layer": points + 8 + 30 + 4}[where]
    return patched(path, at, "I", value)


def point(**properties):
    return {"geometry": {"type": "Point", "coordinates": [1, 1]}, "properties": properties}


BULKY = f"""ALTER TABLE joints ADD COLUMN filler TEXT DEFAULT '{"a" * 500_000}';
    CREATE TABLE numbers AS WITH RECURSIVE n(a) AS (SELECT 1 UNION SELECT a + 1 FROM n LIMIT 9000)
        SELECT a FROM n;
    ALTER TABLE numbers ADD COLUMN filler TEXT DEFAULT '{"a" * 500_000}';"""

CASES = {
    "photo pixels.png": (lambda p: png(9000, 9000), "80,000,000 pixels"),
    "photo more-pixels.png": (lambda p: png(2**20, 2**20), "80,000,000 pixels"),
    "photo pixels.tif": (lambda p: tiff(9000, 9000), "80,000,000 pixels"),
    "photo tile.tif": (lambda p: tiff(8, 8, tile=20_000), "80,000,000 pixels"),
    "raster pixels.png": (lambda p: png(200_000, 200_000), "20,000,000,000 pixels"),
    "raster pixels.tif": (lambda p: tiff(200_000, 200_000, tile=1024), "20,000,000,000 pixels"),
    "raster side.tif": (lambda p: tiff(8, 10**9, tile=1024), "20,000,000 a side"),
    "raster sparse.tif": (lambda p: tiff(100_000, 100_000, tile=8192), "nearly all of it is empty"),
    "raster bands.tif": (lambda p: tiff(8, 8, bands=60_000), "over 100 bands"),
    "raster tile.tif": (lambda p: tiff(8, 8, tile=20_000), "pieces of over 1 GB"),
    "thermal pixels.tif": (lambda p: tiff(200_000, 200_000, tile=1024), "20,000,000,000 pixels"),
    "thermal line.csv": (lambda p: sparse(p, 4000), "too large for a table"),
    "thermal cells.csv": (lambda p: (b"," * 10**6 + b"\n") * 101, "100,000,000 cells"),
    "thermal lines.csv": (lambda p: "1\n" * 200_001, "too large for a table"),
    "thermal records.jpg": (lambda p: samples.flir_jpeg(20_000), None),
    "ratings bytes.csv": (lambda p: sparse(p, 500), "larger than 500 MB"),
    "ratings cells.csv": (lambda p: ("," * 999 + "\n") * 20_001, "20,000,000 cells"),
    "ratings row.csv": (lambda p: "a,b\n" + ('"\n"' + "," * 999) * 9000, "Line 2 runs on"),
    "ratings ragged.csv": (
        lambda p: ",".join(f"r{n}" for n in range(20_000)) + "\n1,2" * 20_000,
        "20,000,000 cells",
    ),
    "ratings unpacked.xlsx": (lambda p: zeros_zip(samples.workbook_parts(), SHEET), "too large"),
    "ratings lying.xlsx": (
        lambda p: zeros_zip(samples.workbook_parts(), "xl/styles.xml", claiming=9),
        "not a whole Excel",
    ),
    "ratings styles.xlsx": (
        lambda p: workbook(b"</fonts>", b"<font/>" * 2 * 10**6 + b"</fonts>", "xl/styles.xml"),
        "too large",
    ),
    "ratings row.xlsx": (
        lambda p: workbook(b"</row></sheetData>", b"<c/>" * 10**7 + b"</row></sheetData>"),
        "too large",
    ),
    "ratings line.xlsx": (lambda p: workbook(b'<row r="4"', b'<row r="4000000000"'), "not a whole"),
    "zip files.zip": (lambda p: long_list(20_001), "20,000 files"),
    "zip list.zip": (lambda p: long_list(400_000), "20,000 files"),
    "zip unpacked.zip": (lambda p: long_list(5, claiming=2**30), "4 GB"),
    "zip image.zip": (lambda p: zeros_zip({}, "a.png"), "larger than 50 MB"),
    "zip lying.zip": (lambda p: zeros_zip({}, "a.png", claiming=9), "a.png is damaged"),
    "zip bzip2.zip": (lambda p: packed({"a.png": "a"}, zipfile.ZIP_BZIP2), "with Deflate"),
    "zip folders.zip": (lambda p: packed({"a/" * 30_000 + "a.png": ""}), "too long"),
    "zip nested.zip": (lambda p: packed({"a.zip": zeros_zip({}, "a.png")}), None),
    "zip workbook.zip": (lambda p: packed({"a.xlsx": zeros_zip({}, SHEET)}), "too large"),
    "cases rows.zip": (
        lambda p: packed({"a.csv": "case,file,cause\n" + "a,b,c\n" * 2001}),
        "2,000",
    ),
    "lines bytes.geojson": (lambda p: sparse(p, 200), "larger than 200 MB"),
    "lines unpacked.zip": (lambda p: zeros_zip({}, "a.shp"), "over 200 MB"),
    "lines lying.zip": (lambda p: zeros_zip({}, "a.shp", claiming=9), "a.shp is damaged"),
    "lines vertices.json": (lambda p: "[" + "[]," * 11 * 10**6, "5,000,000 vertices"),
    "lines shapes.json": (lambda p: json.dumps({"features": [0] * 500_001}), "500,000 shapes"),
    "lines values.json": (
        lambda p: samples.geojson([point(**{f"a{n}": 1}) for n in range(5000)]),
        "20,000,000 values",
    ),
    "lines depth.json": (lambda p: "[" * 100_000, "not a GeoPackage"),
    "lines defaults.gpkg": (lambda p: samples.geopackage(p, BULKY), "holds too much"),
    "soundings rows.csv": (lambda p: "x,y,result\n" + "1,1,ok\n" * 20_001, "20,000 soundings"),
    "soundings cells.csv": (lambda p: ("," * 999 + "\n") * 2001, "2,000,000 cells"),
    "soundings cell.csv": (lambda p: f"x,y,result\n{'1' * MB}a!,1,ok\n", "Line 2"),
    "facade cells.csv": (lambda p: ("0," * 999 + "0\n") * 4001, "4,000,000 cells"),
    "facade claimed.npy": (lambda p: npy((10**6, 10**6)), "not a whole NumPy"),
    "facade cells.npy": (
        lambda p: os.truncate(saved(p, npy((20_000, 20_000))), 2**31),
        "4,000,000",
    ),
    "facade npz.npy": (lambda p: zeros_zip({}, "a.npy"), "not a whole NumPy"),
    "model header.safetensors": (lambda p: struct.pack("<Q", 2**40) + b"{}", "not a segmentation"),
    "cloud points.ply": (lambda p: ply(10**10 + 1), "10,000,000,000 points"),
    "cloud point.ply": (lambda p: ply(9, "(9999,9999)f4"), "not a PLY"),
    "cloud points.laz": (lambda p: patched(samples.las(p, 6), 247, "Q", 2**60), "10,000,000,000"),
    "cloud repeated.laz": (lambda p: patched(samples.las(p), 107, "I", 10**9), "repeats its"),
    "cloud records.las": (lambda p: patched(samples.las(p), 100, "I", 2**32 - 1), "damaged"),
    "cloud record.las": (lambda p: patched(samples.las(p, 6), 235, "QI", 0, 1), "damaged"),
    "cloud chunks.laz": (lambda p: laz(p, "chunks", 2**32 - 1), "damaged"),
    "cloud chunk.laz": (lambda p: laz(p, "chunk size", 2**31), None),
    "cloud layer.laz": (lambda p: laz(p, "layer", 2**32 - 1, point_format=6), "damaged"),
    "cloud points.e57": (
        lambda p: samples.e57(p, lambda xml: xml.replace('Count="40"', f'Count="{2**60}"')),
        "10,000,000,000 points",
    ),
    "cloud xml.e57": (lambda p: patched(samples.e57(p), 32, "Q", 2**40), "damaged"),
    "cloud line.xyz": (lambda p: os.truncate(saved(p, "1 2 3\n" * 300), 2**32), "a line of over"),
    "cloud ragged.csv": (
        lambda p: "1,2,3\n" * 300 + "1,2,3" + "," * 1900 + "\n1,2,3" * 100_000,
        None,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_too_large_is_refused_at_little_cost(capped, tmp_path, case):
    """Where no message is expected, the file is read without what makes it large."""
    (reader, name), (make, message) = case.split(), CASES[case]
    if isinstance(content := make(path := tmp_path / name), str | bytes | bytearray):
        saved(path, content)
    refusal = capped(reader, path)
    path.unlink()
    assert message in (refusal or "") if message else refusal is None


def test_a_zip_writes_nothing_outside_and_follows_no_link(capped, elsewhere, tmp_path):
    private = elsewhere.file("private.json", samples.geojson().encode())
    link = zipfile.ZipInfo("link.json")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    refusal = capped("lines", saved(tmp_path / "a.zip", packed({link: str(private)})))
    assert "not a GeoPackage" in refusal

    out = elsewhere.folder / "out"
    names = (f"{out}", f"{'../' * 9}{out}", f"..\\..\\{out}", f"C:{out}", "a\n/\u202e/ /a")
    files = {f"{name}.json": samples.geojson() for name in names}
    files |= {f"{name}.png": "" for name in names}
    files[f"{out}.csv"] = "case,file,cause\nMill,out.json,Heave"
    for reader in ("lines", "cases"):
        assert capped(reader, saved(tmp_path / "a.zip", packed(files))) is None
    assert not elsewhere.touched()
    assert [*elsewhere.folder.iterdir()] == [private]


def test_a_cloud_cannot_unroll_to_any_extent():
    ends = np.array([[0, 0, 1e9, 1e9], [0, 1, 0, 1], [0, 1, 1, 0]])
    with pytest.raises(Unusable, match="over 20 km long"):
        tracing.principal_axis(ends, np.array([1, 0, 0]), 8)

    class Lining:
        length_m = 19_000

        def girths(self):
            return np.array([[-10, 10]])

    assert sheet_for(Lining(), 0.005).columns == 3_800_000
    with pytest.raises(Unusable, match="20,000,000,000 pixels"):
        sheet_for(Lining(), 0.002)


@pytest.mark.parametrize(
    ("status", "body", "headers"),
    [
        (413, "{}", {"CONTENT_LENGTH": "9" * 5000}),
        (413, f'"{"a" * 3 * MB}"', {}),
        (411, "{}", {"CONTENT_LENGTH": "", "HTTP_TRANSFER_ENCODING": "chunked"}),
        (415, "{}", {"CONTENT_TYPE": "application/json; charset=zlib"}),
        (400, "[" * 10**5, {}),
        (400, '{"source": "\\ud800"}', {}),
        (400, "{}", {"QUERY_STRING": "a=%00"}),
    ],
    ids=["claimed", "json", "chunked", "charset", "deep", "half a character", "nul"],
)
def test_a_request_is_refused_before_it_is_parsed(engineer, status, body, headers):
    response = engineer.generic("POST", "/api/surveys/", body, "application/json", **headers)
    assert response.status_code == status
    assert re.search(b"Send|Take it out|Flatten it", response.content)


@pytest.mark.parametrize("address", ["/login/", "/models/import/", "/api/queries/"])
def test_no_file_is_kept_from_somebody_who_is_not_signed_in(db, monkeypatch, address):
    monkeypatch.setattr(TemporaryFileUploadHandler, "new_file", lambda *about: pytest.fail("Kept."))
    client, token = Client(enforce_csrf_checks=True), "x" * 32
    client.cookies["fissura_csrf"] = token
    sent = {"csrfmiddlewaretoken": token, "file": SimpleUploadedFile("a.png", bytes(3 * MB))}
    assert client.post(address, sent).status_code in (200, 302, 401)


def test_an_id_that_no_row_could_have_is_not_found(engineer):
    for path in (f"/api/decks/{2**63}/defects/", f"/decks/{2**63}/"):
        assert engineer.get(path).status_code == 404


@pytest.mark.parametrize(
    ("count", "size", "message"), [(501, 1, "up to 500 scans"), (1, 2**40 + 1, "has room for")]
)
def test_a_survey_is_refused_before_any_of_it_is_sent(engineer, count, size, message):
    files = [{"name": "a.las", "size": size}] * count
    assert message in post(engineer, "/api/surveys/", title="A", uploads=files).json()["detail"]


def test_the_zips_of_one_upload_share_its_limit(admin, work, monkeypatch):
    monkeypatch.setattr("labelling.zips.MAX_UNPACKED_BYTES", 1500)
    zips = [SimpleUploadedFile(f"{n}.zip", packed({f"{n}.png": bytes(1000)})) for n in range(2)]
    dataset = DataSet.objects.create(title="Bricks", kind="mortar")
    new_upload(dataset, by=admin.user, images=zips, masks=[])
    assert "Together, these zips are too large" in work().message


def test_an_upload_has_at_most_200_files_and_an_image_50_mb(engineer):
    image = SimpleUploadedFile("a.png", bytes(50 * MB + 1))
    assert "limit of 50 MB" in engineer.post("/api/queries/", {"file": image}).json()["file"][0]
    files = [SimpleUploadedFile(f"{n}.png", b"a") for n in range(201)]
    assert engineer.post("/api/queries/", {"file": files}).status_code == 400
