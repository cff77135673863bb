"""A survey's blocks and patches as tables, in the engineer's chainage and sides."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import rasterio
import shapely
from rasterio.features import shapes

from fissura.spreadsheets import as_text
from inference.segmentation.boxes import PATCH_PX, Box, patch_box
from inference.segmentation.maps import FIGURES, Table
from inference.segmentation.zones import rectangle
from inference.surveys.masks import assessment_of
from inference.surveys.models import Survey
from inference.surveys.zoning import shaped_zones
from inference.tunnels.frames import Frame
from inference.vectors import write_layer

STRIP_PX = 8 * PATCH_PX


def patch_table(survey: Survey) -> pd.DataFrame:
    fields = ["row", "col", "zone", *FIGURES, "assessed_px", "spot_check", "wrong_share"]
    found = survey.patches.assessed().order_by("col", "row")
    rows = found.values_list(
        *fields, "latest__checked", "latest__corrected", "latest__author__username"
    )
    table = pd.DataFrame(list(rows), columns=[*fields, "checked", "corrected", "reviewer"])
    table[["checked", "corrected"]] = table[["checked", "corrected"]].eq(True)
    table[[*FIGURES, "wrong_share"]] = table[[*FIGURES, "wrong_share"]].astype(float).round(4)
    table["assessed_m2"] = (table.pop("assessed_px") * survey.frame.pixel_m**2).round(4)
    boxes = np.array(
        [_patch_box(survey, *place) for place in zip(table["row"], table["col"], strict=True)]
    )
    middles = boxes[:, 1::2].mean(axis=1), boxes[:, ::2].mean(axis=1)
    return pd.concat([_places(survey.frame, *middles), table], axis=1)


def patches_under(survey: Survey, blocks: Table) -> pd.DataFrame:
    """As much of the `patch_table` as a `block_table` of these few needs."""
    found = survey.patches.filter(col__in=set((blocks["x"] // PATCH_PX).astype(int).tolist()))
    rows = found.values_list("row", "col", "risk", "latest__checked")
    return pd.DataFrame(list(rows), columns=["row", "col", "risk", "checked"])


def block_table(
    survey: Survey, blocks: Table, patches: pd.DataFrame, numbers: np.ndarray
) -> pd.DataFrame:
    """Of the blocks with these numbers."""
    chosen, pixel_mm = blocks[numbers - 1], survey.facts["pixel_mm"]
    table = _places(survey.frame, chosen["x"], chosen["y"])
    table.insert(0, "block", numbers)
    table["zone"] = ""
    for zone, shape in shaped_zones(assessment_of(survey)):
        table.loc[shapely.intersects_xy(shape, chosen["x"], chosen["y"]), "zone"] = zone["name"]
    table["along_mm"] = ((chosen["right"] - chosen["left"]) * pixel_mm).round()
    table["across_mm"] = ((chosen["bottom"] - chosen["top"]) * pixel_mm).round()
    table["area_m2"] = (chosen["area_px"] * (pixel_mm / 1000) ** 2).round(5)
    for name in ("depth_mm", "face_loss_mm", "deepest_loss_mm"):
        table[name] = chosen[name].astype(float).round(1)
    table["whole"] = chosen["whole"]
    places = pd.MultiIndex.from_arrays([(chosen[name] // PATCH_PX).astype(int) for name in "yx"])
    theirs = patches.set_index(["row", "col"]).reindex(places)
    return table.assign(
        risk=theirs["risk"].to_numpy(), checked=theirs["checked"].eq(True).to_numpy()
    )


def write_csv(table: pd.DataFrame, path: Path | BinaryIO, *, model: str) -> None:
    table = table.assign(model=model)
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].map(lambda cell: as_text(cell) if type(cell) is str else cell)
    table.to_csv(path, index=False, encoding="utf-8-sig")


def write_geopackage(
    survey: Survey,
    path: Path,
    *,
    blocks: Table,
    listed: pd.DataFrame,
    patches: pd.DataFrame,
    numbers: Path,
) -> None:
    def write(layer: str, table: pd.DataFrame, outlines: np.ndarray, **options: bool) -> None:
        in_metres = shapely.transform(
            outlines, lambda xy: np.column_stack(survey.frame.in_metres(*xy.T))
        )
        write_layer(
            path,
            layer,
            in_metres,
            table,
            note=str(survey.assessment),
            geometry_type="Polygon",
            crs='LOCAL_CS["Chainage, and distance from the crown",UNIT["metre",1]]',
            **options,
        )

    write("blocks", listed[:0], np.empty(0, object))
    with rasterio.open(numbers) as file:
        for left in range(0, survey.extent.right, STRIP_PX):
            if len(
                own := np.flatnonzero((blocks["left"] >= left) & (blocks["left"] < left + STRIP_PX))
            ):
                box = Box(0, left, survey.extent.bottom, int(blocks["right"][own].max()))
                outlines = _outlines(file.read(1, window=box.window), own + 1, box)
                write("blocks", listed.iloc[own], outlines, append=True)
    places = zip(patches["row"], patches["col"], strict=True)
    write("patches", patches, np.array([rectangle(_patch_box(survey, *place)) for place in places]))


def _outlines(numbers: np.ndarray, wanted: np.ndarray, box: Box) -> np.ndarray:
    corner = rasterio.Affine.translation(box.left, box.top)
    traced = shapes(numbers.view(np.int32), np.isin(numbers, wanted), transform=corner)
    found = {int(number): outline["coordinates"] for outline, number in traced}
    polygons = [
        shapely.polygons(np.array(shell), [shapely.linearrings(hole) for hole in holes] or None)
        for shell, *holes in map(found.__getitem__, wanted.tolist())
    ]
    return shapely.simplify(np.array(polygons), 0.75)


def _patch_box(survey: Survey, row: int, col: int) -> Box:
    return patch_box(row, col, within=survey.extent)


def _places(frame: Frame, x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    chainage_m, across_m = frame.in_metres(x, y)
    return pd.DataFrame(
        {
            "chainage_m": chainage_m.round(3),
            "side": np.where(across_m > 0, frame.sides[1], frame.sides[0]),
            "from_crown_m": abs(across_m).round(3),
        }
    )
