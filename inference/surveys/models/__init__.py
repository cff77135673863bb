from inference.surveys.models.assessments import Assessment, Part, Tuning
from inference.surveys.models.deliveries import Delivery
from inference.surveys.models.fields import Filed, measure
from inference.surveys.models.review import Patch, PatchQuerySet, Revision
from inference.surveys.models.survey import LININGS, MAIN_ZONE, Mark, Survey, SurveyQuerySet, Zone
from inference.surveys.models.uploads import Piece, Upload

__all__ = [
    "LININGS",
    "MAIN_ZONE",
    "Assessment",
    "Delivery",
    "Filed",
    "Mark",
    "Part",
    "Patch",
    "PatchQuerySet",
    "Piece",
    "Revision",
    "Survey",
    "SurveyQuerySet",
    "Tuning",
    "Upload",
    "Zone",
    "measure",
]
