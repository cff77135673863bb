"""A zip of images, with or without a table of pairs. Nothing is unpacked under its own name."""

import re
import tempfile
import unicodedata
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from crackgen.images import HEIF_SUFFIXES
from fissura.errors import Refused
from labelling import zips
from labelling.agreement.cells import read_sheet
from labelling.agreement.headings import FIRST_IMAGE, SECOND_IMAGE
from labelling.agreement.ratings import TableError

MAX_BYTES = 500 * 2**20
MAX_FILE_BYTES = 50 * 2**20
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif", *HEIF_SUFFIXES)
TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", "pairs.txt", "cases.txt")
"""With those that cannot be read, which must not be passed over."""
GLIMPSE_BYTES = 4000
GARBLED = "some programs garble accents in a zip, so rename the file without them"


def spelling(name: str) -> str:
    """macOS writes accents apart from their letters, and Windows writes backslashes."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").strip().casefold()


def quoted(name: str) -> str:
    """A name that the zip lacks, for a message."""
    return repr(name.strip()) + f" ({GARBLED})" * (not name.isascii())


class Archive:
    def __init__(self, path: Path) -> None:
        self._opened = ExitStack()
        try:
            self.zip = self._opened.enter_context(zips.open_zip(path))
        except zips.BadZip as error:
            raise Refused(str(error)) from error
        members = [member for member in self.zip.infolist() if not zips.is_litter(member.filename)]
        self.unpacked_bytes = sum(member.file_size for member in members)
        if len(members) > zips.MAX_FILES or self.unpacked_bytes > zips.MAX_UNPACKED_BYTES:
            raise Refused(zips.TOO_LARGE)
        names = sorted({member.filename for member in members})
        self.images = [name for name in names if name.lower().endswith(IMAGE_SUFFIXES)]
        self.tables = [name for name in names if name.lower().endswith(TABLE_ENDINGS)]
        self._texts = [name for name in names if name.lower().endswith(".txt")]
        self._known_as: dict[str, set[str]] = defaultdict(set)
        for name in self.images:
            parts = PurePosixPath(spelling(name)).parts
            for tail in (PurePosixPath(*parts[start:]) for start in range(len(parts))):
                self._known_as[str(tail)].add(name)
                self._known_as[str(tail.with_suffix(""))].add(name)

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *error: object) -> None:
        self._opened.close()

    def find(self, name: str) -> str | None:
        """The one image with this name, with or without its folders, extension and letter case."""
        spelt = spelling(name)
        found = self._known_as.get(spelt) or self._known_as.get(spelt.rpartition("/")[2], set())
        return next(iter(found)) if len(found) == 1 else None

    def read(self, name: str) -> bytes:
        if (member := self.zip.getinfo(name)).file_size > MAX_FILE_BYTES:
            raise Refused(f"{name} is larger than {MAX_FILE_BYTES // 2**20} MB. Scale it down.")
        try:
            return b"".join(zips.pieces_of(self.zip, member))
        except zips.BadZip as error:
            raise Refused(str(error)) from error

    def listed_pairs(self) -> list[tuple[str, str]]:
        """The pairs in the zip's table, if it has one. One that is listed twice counts once."""
        tables = self.tables or [name for name in self._texts if self._lists_pairs(name)]
        if len(tables) > 1:
            raise Refused(f"The zip has several tables ({', '.join(tables)}). Keep only one.")
        if not tables:
            return []
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pairs" + PurePosixPath(tables[0]).suffix)
            path.write_bytes(self.read(tables[0]))
            try:
                return self._pairs_in(path)
            except TableError as error:
                raise Refused(f"{tables[0]}: {error}") from error

    def _lists_pairs(self, name: str) -> bool:
        """Whether half of a text file's first lines name two images, if only in broken text."""
        if self.zip.getinfo(name).file_size > MAX_FILE_BYTES:
            return False
        head = self.read(name)[:GLIMPSE_BYTES].replace(b"\0", b"").decode(errors="ignore")
        lines = [line for line in head.splitlines() if line.strip()]
        rows = (
            re.split(r"[,;\t|]" if re.search(r"[,;\t|]", line) else " ", line) for line in lines
        )
        named = sum(sum(bool(self.find(cell.strip('" '))) for cell in row) > 1 for row in rows)
        return 2 * named >= len(lines) > 0

    def _pairs_in(self, path: Path) -> list[tuple[str, str]]:
        sheet = read_sheet(path)
        columns = [sheet.find(*FIRST_IMAGE), sheet.find(*SECOND_IMAGE)]
        if None in columns:
            if len(sheet.header) != 2:
                raise TableError('Name the two columns of file names "left" and "right".')
            columns = [0, 1]
        rows = list(sheet.cells[columns].itertuples(name=None))
        if all(self.find(sheet.header[column]) for column in columns if column is not None):
            rows.insert(0, (1, *sheet.header))  # The table has no header: this is a pair.
        pairs: dict[frozenset[str | None], tuple[str, str]] = {}
        faults = []
        for line, *names in rows:
            first, second = found = [self.find(name) for name in names]
            if first and second:
                pairs.setdefault(frozenset(found), (first, second))
            else:
                faults.append((line, f"names {quoted(names[found.index(None)])}"))
        if faults:
            raise TableError.on_lines(faults, "The zip must hold exactly one image of each name.")
        return list(pairs.values())
