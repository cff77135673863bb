"""The job that unpacks uploaded images and masks, checks each pair, and adds all or none."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZipFile

from django.core.files import File

from fissura import storage
from fissura.errors import Refused
from fissura.files.publishing import discarding_on_failure
from fissura.jobs.running import Run
from inference.decks.thermal import sdnet
from inference.registry.models import DataSet, LabelledImage
from inference.registry.refusing import refusing
from inference.segmentation.examples import load, marks_with_ones, open_image
from inference.segmentation.kinds import KINDS
from inference.segmentation.pairing import Pair, is_raster, is_table, match, role_of, structures
from inference.segmentation.pictures import preview
from labelling import zips
from labelling.archives import Archive

LONGEST_NAME = 500


@refusing()
def add_images(run: Run, *, dataset_id: int, names: list[str], first_mask: int) -> None:
    dataset = DataSet.objects.get(pk=dataset_id)
    rows: list[LabelledImage] = []
    with discarding_on_failure(lambda: rows):
        with storage.scratch() as folder:
            bundle, thermal = storage.local_path(run.job.file), KINDS[dataset.kind].signal == "heat"
            pairs, spare = _pairs(bundle, names, first_mask, folder, thermal=thermal)
            _require_new(dataset, pairs)
            run.report(f"Checking {len(pairs):,} images against their masks.")
            ones = marks_with_ones(pairs)
            for number, pair in enumerate(pairs):
                run.write(progress=number / len(pairs))
                rows.append(_stored(dataset, pair, ones))
        with run.finishing() as job:
            _require_new(dataset, pairs)
            LabelledImage.objects.bulk_create(rows)
            _regroup(dataset)
            job.message = f"Added {len(rows):,} image{'s' * (len(rows) != 1)}."
            job.result_url = dataset.get_absolute_url()
            if spare:
                others = f" and {len(spare) - 1:,} more" * (len(spare) > 1)
                job.message += f" No image that can be read goes with the mask {spare[0]}{others}."


def _pairs(
    bundle: Path, names: list[str], first_mask: int, folder: Path, *, thermal: bool
) -> tuple[list[Pair], list[str]]:
    """And the masks that are left over."""
    with ZipFile(bundle) as uploads:
        unpacked = [
            (name, path, number >= first_mask)
            for number, upload in enumerate(names)
            for name, path in _unpacked(Path(uploads.extract(str(number), folder)), upload, thermal)
        ]
    paths = {name: path for name, path, _ in unpacked}
    if thermal and (decks := sdnet.decks_among(paths)):
        return sdnet.pairs_of(decks, paths, folder), []
    found: dict[bool, dict[str, Path]] = {False: {}, True: {}}
    for whole_name, path, sent_as_mask in unpacked:
        is_mask, name = role_of(whole_name)
        if found[is_mask or sent_as_mask].setdefault(name, path) != path:
            raise Refused(
                f"Two files are named {name}. Send masks in the field for masks, or in a "
                'folder named "masks".'
            )
    if not found[False]:
        raise Refused("There are no images among these files. Send GeoTIFF, PNG or JPEG files.")
    images, masks = found[False], found[True]
    inner, inner_masks = _without_shared_folder(images), _without_shared_folder(masks)
    matched = match(inner, inner_masks)
    return [
        Pair(inner[name], images[inner[name]], masks[inner_masks[mask]], "")
        for name, mask in matched.items()
    ], sorted(inner_masks.keys() - matched.values())


def _unpacked(path: Path, name: str, thermal: bool) -> Iterator[tuple[str, Path]]:
    if name.lower().endswith(".zip"):
        with Archive(path) as archive:
            tables = [table for table in archive.tables if thermal and is_table(table)]
            if thermal and (decks := sdnet.decks_among(archive.images)):
                members = [name for deck in decks for name in (deck.original, deck.annotated)]
            else:
                members = [*archive.images, *tables]
            earlier = sum(file.stat().st_size for file in path.parent.iterdir() if file.suffix)
            if earlier + archive.unpacked_bytes > zips.MAX_UNPACKED_BYTES:
                raise Refused(f"Together, these zips are too large. {zips.TOO_LARGE}")
            for number, member in enumerate(members):
                (unpacked := path.with_suffix(f".{number}")).write_bytes(archive.read(member))
                yield member.replace("\\", "/"), unpacked
    elif is_raster(name) or (thermal and is_table(name)):
        yield name, path


def _without_shared_folder(names: Iterable[str]) -> dict[str, str]:
    """Each name, by what is left of it. Two zips may call their folders differently."""
    left = {name: name for name in names}
    while all("/" in name for name in left) and len({name.split("/")[0] for name in left}) == 1:
        left = {name.partition("/")[2]: whole for name, whole in left.items()}
    return left


def _require_new(dataset: DataSet, pairs: list[Pair]) -> None:
    if len(longest := max((pair.name for pair in pairs), key=len, default="")) > LONGEST_NAME:
        raise Refused(f"The path {longest[:40]}... is too long. Shorten its folders' names.")
    if taken := {pair.name for pair in pairs} & set(dataset.images.values_list("name", flat=True)):
        raise Refused(
            f"{dataset} already has an image named {min(taken)}. Remove that, or rename this one."
        )


def _stored(dataset: DataSet, pair: Pair, ones: bool) -> LabelledImage:
    (example,) = load([pair], KINDS[dataset.kind], ones=ones)
    row = LabelledImage(dataset=dataset, name=pair.name)
    with open_image(pair, KINDS[dataset.kind]) as raster:
        row.height, row.width = raster.extent.shape
    row.labelled_px, row.target_px = example.census()[:, 2:].sum(axis=0).tolist()
    row.preview, row.overlay = (storage.store("previews", jpeg) for jpeg in preview(example))
    with pair.image.open("rb") as image, pair.mask.open("rb") as mask:
        row.file, row.mask = (storage.store("labelled", File(file)) for file in (image, mask))
    return row


def _regroup(dataset: DataSet) -> None:
    rows = list(dataset.images.only("name"))
    for row, structure in zip(rows, structures([row.name for row in rows]), strict=True):
        row.structure = structure
    LabelledImage.objects.bulk_update(rows, ["structure"], batch_size=200)
