"""An assessment's zones, as shapes."""

from typing import Any

from shapely.geometry.base import BaseGeometry

from inference.segmentation.zones import divide
from inference.surveys.models import Assessment


def shaped_zones(assessment: Assessment) -> list[tuple[dict[str, Any], BaseGeometry]]:
    """Those that are assessed, and that no later one hides."""
    outlines = [zone["outline"] for zone in assessment.zones[1:]]
    shapes = divide(assessment.survey.extent, outlines)
    return [
        (zone, shape)
        for zone, shape in zip(assessment.zones, shapes, strict=True)
        if not zone["left_out"] and shape.area >= 1
    ]
