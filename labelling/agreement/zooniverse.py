"""Zooniverse classification exports."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from labelling.agreement.cells import Sheet
from labelling.agreement.ratings import CHOSEN, Ratings, TableError
from labelling.agreement.scales import question_of

REMEDY = 'In the project\'s "Data Exports" page, request a classification export instead.'


def is_export(sheet: Sheet) -> bool:
    """Whether these are classifications. Zooniverse's other exports are refused by name."""
    if (
        sheet.find("annotations") is not None
        and sheet.find("classificationid", "workflowid") is not None
    ):
        return True
    for column, kind in (("locations", "subjects"), ("tasks", "workflows")):
        if sheet.find(column) is not None and sheet.find("subjectsetid", "workflowid") is not None:
            raise TableError(f"It is a Zooniverse {kind} export, which holds no ratings. {REMEDY}")
    return False


def read_export(sheet: Sheet) -> Ratings:
    """A question for each task that offers choices, kept apart by workflow and by wording."""

    def column(*keys: str, required: bool = True) -> pd.Series[str]:
        if (found := sheet.find(*keys)) is not None:
            return sheet.cells[found]
        if required:
            raise TableError(f"The Zooniverse export has no column {keys[0]}. Export it again.")
        return pd.Series("", sheet.cells.index)

    rows = pd.DataFrame(
        {
            "rater": column("username", "userid"),
            "subject": column("subjectids", "subjectid", "subjectdata"),
            "about": column("subjectdata", required=False),
            "annotations": column("annotations"),
            "workflow": column("workflowid", required=False),
            "serial": pd.to_numeric(column("classificationid", required=False), errors="coerce"),
        }
    )
    # Ids tell which answer came first and, unlike dates, survive a spreadsheet.
    rows = rows[rows["serial"].isna() | ~rows.duplicated()].sort_values("serial", kind="stable")
    answers: dict[tuple[str, str, str], list[tuple[object, str, str, str]]] = defaultdict(list)
    drawn, metadata = set(), {}
    for line, rater, subject, about, annotations, workflow, _ in rows.itertuples():
        try:
            item = ";".join(_parsed(subject)) if subject.startswith("{") else subject
            if item not in metadata:
                subjects = _parsed(about or "{}").values()
                metadata[item] = [v for s in subjects for v in s.values() if isinstance(v, str)]
            for task in _tasks(_parsed(annotations)):
                wording = (task.get("task_label") or "").strip().split("\n")[0].strip("*# ")
                question = (workflow, str(task["task"]), wording)
                if (text := _choice(task.get("value"))) is None:
                    drawn.add(question)
                else:
                    answers[question].append((line, item, rater, text))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise TableError(
                f"The annotations on line {line} are damaged. Use the export as Zooniverse sent it."
            ) from error
        if not rater or not item:
            raise TableError(
                f"Line {line} has no user or no subject. Use the export as it was sent."
            )
    several = rows["workflow"].nunique() > 1

    def name(workflow: str, task: str, wording: str) -> str:
        return (f"{task}: {wording}" if wording else task) + (f" (workflow {workflow})" * several)

    questions = [
        question_of(
            name(*question),
            pd.DataFrame(given, columns=["line", "item", "rater", "text"]).set_index("line"),
            strict=False,
        )
        for question, given in sorted(answers.items())
        if question not in drawn and any(text for *_, text in given)
    ]
    versions = ", ".join(sorted(set(column("workflowversion", required=False)) - {""}))
    notes = [f"Read as a Zooniverse export of {len(rows):,} classifications."]
    notes[0] += f" Workflow versions: {versions}." * bool(versions)
    if drawn:
        left_out = "; ".join(name(*question) for question in sorted(drawn))
        notes.append(f"Left out, because they are not choices: {left_out}")
    anonymous = rows["rater"].str.startswith("not-logged-in")
    if anonymous.any():
        notes.append("Volunteers who were not signed in count as one rater for each address.")
    firsts = rows[anonymous].dropna().groupby("rater")["serial"].min()
    identities = {
        str(name): f"first classification {serial:.0f}" for name, serial in firsts.items()
    }
    chosen = frozenset(item for item, texts in metadata.items() if CHOSEN in texts)
    return Ratings(questions, notes=notes, metadata=metadata, identities=identities, chosen=chosen)


def _parsed(text: str) -> Any:
    """JSON can spell a NUL, or half of a character, which no database takes."""
    content = json.loads(text)
    if "\\u" in text and re.search(
        rb"(?<!\\)\\u0000", json.dumps(content, ensure_ascii=False).encode()
    ):
        raise ValueError
    return content


def _tasks(annotations: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A combo task holds other tasks as its value."""
    for task in annotations:
        value = task.get("value")
        if (
            isinstance(value, list)
            and value
            and all(isinstance(v, dict) and "task" in v for v in value)
        ):
            yield from _tasks(value)
        else:
            yield task


def _choice(value: object) -> str | None:
    """A label, an index or several of them, as text. None for marks drawn on the image."""
    match value:
        case None:
            return ""
        case list():
            choices = [_choice(part) for part in value]
            return None if None in choices else " + ".join(sorted(filter(None, choices)))
        case {"x": _} | {"tool": _}:
            return None
        case {"label": choice} | {"choice": choice} | {"value": choice}:
            return _choice(choice)
        case {"select_label": _}:
            return ""
        case dict():
            return None
    return str(value).strip()
