"""Files for other programs. Each is a stream of chunks, and is safe to open in a spreadsheet."""

from collections.abc import Iterator
from functools import cache
from io import BytesIO
from itertools import islice
from zipfile import ZipFile

from django.db.models import IntegerField, QuerySet, TextField, Value
from django.db.models.functions import Cast

from fissura.files.prefetching import prefetch
from fissura.spreadsheets import CHUNK, Row, as_text, csv_chunks
from labelling.agreement.ratings import CHOSEN
from labelling.frames import current_ratings, first_sights, live_frame, values_in
from labelling.images import image_of
from labelling.models import Campaign, Pair
from labelling.questions import EXPORT_COLUMNS


def _number(value: float | None) -> object:
    return int(value) if value is not None and value == int(value) else value


def ratings_csv(campaign: Campaign, *, pseudonymous: bool = False) -> Iterator[bytes]:
    """Under pseudonyms, ids, times of day, file names and comments are left empty."""
    questions, simulated = campaign.asked, int(campaign.simulated)
    answers = cache(lambda text: [_number(value) for value in values_in(text, questions)])
    names = [
        "assignment__pair__name",
        "assignment__pair__first__name",
        "assignment__pair__second__name",
    ]
    private = ["assignment__key", Cast("created_at", TextField()), *names, "comment"]
    # SQLite's indexes give this order without sorting, so the first row is sent at once.
    listed = (
        current_ratings()
        .filter(assignment__rater__campaign=campaign)
        .order_by("assignment__rater__number", "assignment__number")
        .values_list(
            *("assignment__rater", "assignment__pair__number", "text", "assignment__kind"),
            *(Cast(f"assignment__{flag}", IntegerField()) for flag in ("surplus", "swapped")),
            *("seconds", "revision", "assignment__pair__stratum"),
            *([Value("")] * len(private) if pseudonymous else private),
        )
    )

    @cache
    def raters() -> dict[int, tuple[str, str]]:
        """Read after the first rating, so that nobody who has just joined is missing."""
        return {
            rater.pk: (
                rater.pseudonym if pseudonymous else as_text(rater.name),
                as_text(rater.group.name if rater.group else ""),
            )
            for rater in campaign.raters.select_related("group")
        }

    def rows() -> Iterator[Row]:
        for row in listed.iterator(CHUNK):
            (rater, pair, text, *details), (key, at, *texts) = row[:9], row[9:]
            (who, group), rated_at = raters()[rater], at and f"{at[:10]}T{at[11:19]}Z"
            yield (
                *(key, pair, who, *answers(text), group),
                *(*details, simulated, rated_at, *map(as_text, texts)),
            )

    keys = [question.key for question in questions]
    return csv_chunks([*EXPORT_COLUMNS[:3], *keys, *EXPORT_COLUMNS[3:]], rows())


def _rated_pairs(campaign: Campaign) -> QuerySet[Pair]:
    return campaign.pairs.filter(role=Pair.Role.RATED).order_by("number")


def means_csv(campaign: Campaign) -> Iterator[bytes]:
    keys = [question.key for question in campaign.asked if question.ordered]
    by_pair = first_sights(live_frame(campaign)).groupby("pair")
    table = by_pair.size().to_frame("raters")
    for key in keys:
        table[key], table[f"{key}_n"] = by_pair[key].mean().round(4), by_pair[key].count()
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    means = dict(zip(table.index, cells, strict=True))
    pairs = _rated_pairs(campaign).values_list(
        "number", "stratum", "name", "first__name", "second__name"
    )
    rows = (
        (number, *means[number], stratum, *map(as_text, names), int(campaign.simulated))
        for number, stratum, *names in pairs.iterator(CHUNK)
        if number in means
    )
    about = ["stratum", "pair_name", "first_image", "second_image", "simulated"]
    return csv_chunks(["pair", *table.columns, *about], rows)


class _Pipe(BytesIO):
    """A file that cannot seek, which makes ZipFile write each member once and in order."""

    def tell(self) -> int:
        raise OSError

    def drain(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def _pictured_pairs(campaign: Campaign) -> Iterator[Pair]:
    pairs = _rated_pairs(campaign).select_related("first", "second").iterator(200)
    while batch := list(islice(pairs, 50)):
        prefetch(item.file for pair in batch for item in (pair.first, pair.second) if item)
        yield from batch


def zooniverse_zip(campaign: Campaign) -> Iterator[bytes]:
    """Images and manifest.csv. Zooniverse hides from volunteers a field that begins with #."""
    pipe, manifest = _Pipe(), []
    written: dict[int, str] = {}
    header = ["#pair", "image1", "image2", *["#chosen"] * bool(campaign.chosen_count)]
    with ZipFile(pipe, "w") as archive:
        for pair in _pictured_pairs(campaign):
            if pair.first is None or pair.second is None:
                continue
            for item in (pair.first, pair.second):
                if item.pk not in written:
                    content, kind = image_of(item)
                    written[item.pk] = f"image-{len(written) + 1:06}.{kind}"
                    archive.writestr(written[item.pk], content)
            row = [pair.number, written[pair.first.pk], written[pair.second.pk]]
            manifest.append([*row, CHOSEN * (pair.stratum == CHOSEN)][: len(header)])
            yield pipe.drain()
        archive.writestr("manifest.csv", b"".join(csv_chunks(header, manifest)))
    yield pipe.drain()
