import io
from zipfile import ZipFile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from fissura.files.purging import purge
from inference.decks.thermal.converting import export_temperatures
from inference.surveys.decks.models import Flight
from tests.support import stored_keys

FAHRENHEIT = (",".join(["75.2", "80.6"] * 20) + "\n").encode() * 30


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return {"flight.ZIP": content.getvalue()}


def send(client, files, **fields):
    frames = [SimpleUploadedFile(*file) for file in files.items()]
    return client.post("/decks/frames/", {"frames": frames} | fields)


def test_a_zip_of_frames_comes_back_as_the_command_writes_them(engineer, work, data, tmp_path):
    frame = data / "thermal/dji_rjpeg/DJI_XT2.jpg"
    sent = {
        "100MEDIA/1_R.JPG": frame.read_bytes(),
        "100MEDIA/2.jpg": b"?",
        "__MACOSX/1_R.JPG": b"?",
    }
    send(engineer, zipped(sent), match="*_r.jpg")
    assert (job := work()).state == "done", job.message
    flight = Flight.objects.get()
    made = ZipFile(io.BytesIO(b"".join(engineer.get(f"/decks/frames/{flight.pk}/"))))
    export_temperatures(frame, tmp_path / "own.tif")
    assert made.namelist() == ["1_R.tif"]
    assert made.read("1_R.tif") == (tmp_path / "own.tif").read_bytes()
    purge()
    assert not stored_keys("uploads")


def test_loose_frames_are_converted_in_the_units_given(engineer, work):
    send(engineer, {"a.csv": FAHRENHEIT, "b.csv": FAHRENHEIT}, units="F")
    work()
    said = "2 frames, from 24.0 to 27.0 °C. There is no GPS position in 2 of the 2 files."
    assert said in engineer.get("/decks/frames/").text


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.csv": FAHRENHEIT}, "a.csv does not say what its values are"),
        ({"a.csv": b"1", "A.tif": b"1"}, "A.tif and a.csv would both become a.tif"),
        ({"notes.doc": b"1"}, "holds no TIFF, JPEG, PNG or CSV files"),
        ({"a.zip": b"PK"}, "not a zip, or is cut short"),
    ],
)
def test_a_refusal_is_shown_and_converts_nothing(engineer, work, files, said):
    send(engineer, files)
    work()
    assert said in engineer.get("/decks/frames/").text
    assert not Flight.objects.exists()


def test_frames_that_would_fill_the_disk_are_refused(engineer, work, monkeypatch):
    monkeypatch.setattr("inference.surveys.decks.flights.jobs.MOST_BYTES", 100)
    send(engineer, {"a.csv": FAHRENHEIT}, units="F")
    assert "Send fewer frames" in work().message
    assert not stored_keys("frames")
