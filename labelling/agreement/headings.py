"""What a column's heading says about it, as `cells.key` spells it."""


def _names(*stems: str) -> tuple[str, ...]:
    endings = ("", "s", "id", "name", "no", "number")
    return tuple(stem + ending for stem in stems for ending in endings)


RATER = _names(
    *("rater", "annotator", "coder", "observer", "judge", "assessor", "reviewer", "user"),
    *("expert", "participant", "labeller", "labeler", "volunteer", "worker"),
)
ITEM = _names("pair", "item", "subject", "unit", "case", "image", "sample", "stimulus", "task")
INDEX = ("id", "", "index", "unnamed0", "no", "nr", "row", "name")
QUESTION = _names("question", "criterion", "variable")
VALUE = _names("rating", "score", "value", "answer", "label", "response")
FIRST_IMAGE = ("firstimage", "image1", "imagea", "leftimage", "left")
SECOND_IMAGE = ("secondimage", "image2", "imageb", "rightimage", "right")
GROUP = ("group", "ratergroup", "expertise")
SUMMARY = _names(
    *("total", "sum", "mean", "average", "avg", "median", "mode", "sd", "std"),
    *("count", "consensus", "majority"),
)
CIRCUMSTANCES = _names("batch", "session", "round", "wave", "trial", "order", "rt", "duration")
ASIDE = (
    *_names("assignment", "comment", "note", "remark", "revision", "second", "date", "time"),
    *("kind", "surplus", "swapped", "simulated", "stratum", "ratedat", "createdat", "timestamp"),
    *FIRST_IMAGE,
    *SECOND_IMAGE,
)
