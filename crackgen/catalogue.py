"""Facades and archetypes, read from TOML files. docs/patterns.md describes the format."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from crackgen.patterns import Facade, Record, first_fault

BUILT_IN = Path(__file__).parent / "data"
PAPERS, FURTHER = BUILT_IN / "archetypes.toml", BUILT_IN / "further.toml"


class CatalogueError(ValueError):
    """The catalogue's files are wrong, or do not hold what was asked for."""


def _widen(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("write a number, or two as in [0.1, 0.3], without quotes")
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("write the lower bound first")
    return bounds


Range = Annotated[tuple[float, float], BeforeValidator(_widen), AfterValidator(_ordered)]
Name = Annotated[str, Field(pattern=r"^[\w-]{1,40}$", coerce_numbers_to_str=True)]
Cause = Annotated[str, Field(min_length=1, max_length=200)]
Origin = Literal["paper", "assumed"]


class Anchor(Record):
    """A corner of the leftmost, most central or rightmost opening, or of any.

    The cracks of a pattern that name the same side and kind share one opening.
    """

    side: Literal["left", "middle", "right", "any"]
    kind: Literal["window", "door", "any"] = "window"
    storey: Literal["any", "lowest"] = "any"
    corner: Literal["top-left", "top-right", "bottom-left", "bottom-right"]


class CrackRule(Record):
    """The ranges from which one crack is drawn, uniformly.

    `x` and `y` are fractions of the facade, or metres from the anchor if there is one. The angle
    and `length` are measured in the unit square, or on the wall if `units` are metres; `reach` is a
    share of the way to the first edge or opening.
    """

    anchor: Anchor | None = None
    x: Range
    y: Range
    units: Literal["facade", "metres"] = "facade"
    angle_deg: Range
    length: Range = (2.0, 2.0)
    reach: Range = (1.0, 1.0)
    width: Literal["A", "B", "C"] = "B"
    tapers: bool = True
    jaggedness: float = Field(0.5, ge=0, le=0.5)

    @model_validator(mode="after")
    def _ranges_make_sense(self) -> Self:
        if self.anchor is None and not all(0 <= bound <= 1 for bound in self.x + self.y):
            raise ValueError("without an anchor, x and y are fractions of the facade, 0 to 1")
        if self.length[0] <= 0 or self.reach[0] <= 0 or self.reach[1] > 1:
            raise ValueError("length must be above 0, and reach above 0 and at most 1")
        return self


class Archetype(Record):
    id: Name
    name: str
    cause: Cause
    mirrored_cause: Cause | None = None
    cause_origin: Origin = "assumed"
    geometry_origin: Origin = "assumed"
    family: Name
    among_openings: bool = False
    """Whether the library also has it on dwellings, whose openings interrupt its cracks."""
    similar: tuple[Name, ...] = ()
    choose: int | None = Field(None, ge=1)
    cracks: tuple[CrackRule, ...] = Field(min_length=1, max_length=20)


class NamedFacade(Facade):
    id: Name
    family: Name
    origin: Origin = "assumed"

    def geometry(self) -> Facade:
        return Facade(**{name: getattr(self, name) for name in Facade.model_fields})


class _File(Record):
    buildings: tuple[str, ...] = ()
    facades: tuple[NamedFacade, ...] = ()
    archetypes: tuple[Archetype, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    archetypes: dict[str, Archetype]
    families: dict[str, list[Facade]]
    built_in: tuple[str, ...]
    """The ids of the paper's twelve archetypes."""
    further: tuple[str, ...]
    """The ids of the others that come with Fissura."""
    buildings: tuple[str, ...]
    """The kinds of building that the archetypes stand for, in words."""

    def archetype(self, name: str) -> Archetype:
        if name not in self.archetypes:
            known = ", ".join(self.archetypes)
            raise CatalogueError(f"There is no archetype {name}. Choose from {known}.")
        return self.archetypes[name]

    def similar_to(self, name: str) -> list[str]:
        """Similarity goes both ways, whichever of the two declares it."""
        declared = self.archetypes[name].similar
        return [
            other.id
            for other in self.archetypes.values()
            if other.id != name and (other.id in declared or name in other.similar)
        ]


def _read(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise CatalogueError(f"{path}: {first_fault(error)}.") from error
    except UnicodeError as error:
        raise CatalogueError(
            f"{path} is not UTF-8. Save it again, and set the encoding to UTF-8."
        ) from error
    except (OSError, ValueError) as error:
        raise CatalogueError(f"{path} cannot be read as UTF-8 TOML: {error}.") from error


def toml_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.toml", case_sensitive=False))


def load_catalogue(folder: Path | None = None) -> Catalogue:
    """The built-in facades and archetypes, with those of every .toml file in `folder`."""
    paths = sorted(BUILT_IN.glob("*.toml"))
    if folder is not None:
        paths += toml_files(folder)
    archetypes: dict[str, Archetype] = {}
    sources: dict[str, Path] = {}
    families: dict[str, list[Facade]] = {}
    buildings: list[str] = []
    for path in paths:
        file = _read(path)
        buildings += file.buildings
        for facade in file.facades:
            families.setdefault(facade.family, []).append(facade.geometry())
        for archetype in file.archetypes:
            if sources.get(archetype.id, FURTHER) != FURTHER:  # Those give way to a user's own.
                raise CatalogueError(f"{path}: archetype {archetype.id} exists. Choose another id.")
            archetypes[archetype.id], sources[archetype.id] = archetype, path
    for name, archetype in archetypes.items():
        where = f"{sources[name]}: archetype {name}"
        if archetype.family not in families:
            raise CatalogueError(
                f"{where} needs a facade of family {archetype.family}. "
                f"Add one, or choose from {', '.join(families)}."
            )
        if unknown := sorted(set(archetype.similar) - set(archetypes)):
            raise CatalogueError(f"{where} is similar to {unknown[0]}, which does not exist.")
    built_in, further = (
        tuple(name for name in sources if sources[name] == path) for path in (PAPERS, FURTHER)
    )
    return Catalogue(archetypes, families, built_in, further, tuple(buildings))
