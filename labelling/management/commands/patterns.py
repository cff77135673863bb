from argparse import ArgumentParser
from hashlib import sha256
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from crackgen import CatalogueError, generate
from crackgen.pictures import picture_png
from fissura.commands import FissuraCommand, whole_number
from fissura.errors import Refused
from labelling.catalogue import installed_catalogue
from labelling.models import new_seed


class Command(FissuraCommand):
    help = "Write a PNG and a JSON file for each of some generated crack patterns."
    needs_home = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--count", type=whole_number(1, 1_000_000), metavar="N", help="(one of each archetype)"
        )
        parser.add_argument("--archetype", metavar="ID", help="(the paper's and your own, in turn)")
        parser.add_argument("--width", choices=list("ABC"), help="category (the archetype's own)")
        parser.add_argument("--seed", type=whole_number(0, 2**63 - 1), metavar="S")

    def handle(self, *, out: Path, count: int | None, seed: int | None, **options: Any) -> str:
        catalogue = installed_catalogue()
        seed = new_seed() if seed is None else seed
        rng = np.random.default_rng(seed)
        try:
            usual = [name for name in catalogue.archetypes if name not in catalogue.further]
            names = [options["archetype"]] if options["archetype"] else usual
            archetypes = [catalogue.archetype(name) for name in names]
            count = count or len(archetypes)
            out.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=out) as staging:
                for archetype in islice(cycle(archetypes), count):
                    own_seed, facades = (
                        int(rng.integers(2**53)),
                        catalogue.families[archetype.family],
                    )
                    pattern = generate(
                        archetype, facades, seed=own_seed, width_category=options["width"]
                    )
                    # Named by content, so that another run overwrites nothing that differs.
                    made = pattern.model_dump_json()
                    stem = f"{archetype.id}-{sha256(made.encode()).hexdigest()[:12]}"
                    Path(staging, f"{stem}.png").write_bytes(picture_png(pattern))
                    Path(staging, f"{stem}.json").write_text(made + "\n")
                for file in list(Path(staging).iterdir()):
                    file.replace(out / file.name)
        except CatalogueError as error:
            raise Refused(error) from error
        except OSError as error:
            raise Refused(
                f"{out}: {error.strerror}. Name a folder that you can write to."
            ) from error
        return f"Wrote {count:,} patterns to {out} (seed {seed})."
