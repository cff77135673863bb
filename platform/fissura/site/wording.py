"""What the audit trail says of each route and command that changes something.

A text holds names only: never a secret, an answer or a comment. A campaign's rater goes by their
pseudonym, and a text that names an account says so in `account`, so that anonymising finds it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from django.db.models import Model

from fissura.accounts.models import ApiToken, Invitation, Role, User
from fissura.audit.models import Kind
from fissura.audit.recording import Change, Wording
from fissura.jobs.models import Job
from inference.library.models import Case, CloseUp, Marking, Query
from inference.registry.experiments.papers import PAPERS
from inference.registry.models import DataSet, Experiment, LabelledImage, ModelVersion, Scoring
from inference.surveys.decks.models import Area, Flight, Sounding
from inference.surveys.models import Delivery, Mark, Patch, Survey, Upload, Zone
from labelling.models import Campaign, Rater, Table

account, campaigns = partial(Wording, Kind.ACCOUNT), partial(Wording, Kind.CAMPAIGN)
library, models = partial(Wording, Kind.LIBRARY), partial(Wording, Kind.MODEL)
surveys, jobs = partial(Wording, Kind.SURVEY), partial(Wording, Kind.JOB)
deletion = partial(Wording, Kind.DELETION)


def the(model: type[Model], **fields: str) -> Callable[[Mapping[str, Any]], object]:
    """Finds a row by its `pk`, or by these fields, each from the parameter that it names."""

    def find(given: Mapping[str, Any]) -> object:
        wanted = {field: given[name] for field, name in (fields or {"pk": "pk"}).items()}
        return model._default_manager.filter(**wanted).first()

    return find


def by_field(texts: Mapping[str, str]) -> Callable[[Change], str]:
    """For a page of several forms, each of which is known by a field."""
    return lambda change: "; ".join(text for name, text in texts.items() if name in change.form)


def by_tool(texts: Mapping[str, str]) -> Callable[[Change], str]:
    return lambda change: texts[change.form["tool"]]


def _invited(invitation: Invitation, note: str) -> str:
    """A rater's name stays out, since no account is tied to it by which to anonymise it."""
    named = invitation.note and invitation.role != Role.RATER
    return f"a new {invitation.role}" + f", “{{{note}}}”" * bool(named)


def _withdrawn(change: Change) -> str:
    if change.it.user:
        return "Withdrew the password link of “{it.user}”"
    return f"Withdrew the invitation of {_invited(change.it, 'it')}"


def _accepted(change: Change) -> str:
    if "user" in change.new:
        return "Accepted an invitation, as a new {new[user].role}"
    return "Accepted an invitation" if "keep_account" in change.form else "Set a password by link"


def _access(change: Change) -> str:
    may = "may" if User.objects.get(pk=change.it.pk).is_active else "may not"
    return f"Set the access of “{{it}}” to {{form[role]}}, who {may} sign in (was {{it.role}})"


def _added_user(change: Change) -> str:
    done = "Added “{new[user]}” as {given[role]}, and made " if "user" in change.new else "Made "
    made = "an API token" if change.given["token"] else "a password link"
    joined = ", a new rater in “{new[rater].campaign}”" * ("rater" in change.new)
    holder = "apitoken" if change.given["token"] else "invitation"
    return f"{done}{made} for “{{new[{holder}].user}}”{joined}"


def _trained(change: Change) -> str:
    version = change.new.get("modelversion")
    if not version or version.starter:
        return ""
    return "Trained {new[modelversion]}" + ", and made it active" * change.given["activate"]


def _catalogued(change: Change) -> str:
    added = [f"added “{file.name}”" for file in change.given["files"]]
    done = ", ".join([*added, *(f"removed “{name}”" for name in change.given["remove"])])
    return "Changed the catalogue: " + done.replace("{", "{{").replace("}", "}}")


def _imported(kind: str) -> Callable[[Change], str]:
    return lambda change: f"Imported the {kind} “{{new[{kind}]}}”" * (kind in change.new)


CAMPAIGN = the(Campaign, slug="slug")
RATER = the(Rater, campaign__slug="slug", number="number")
SURVEY, SURVEY_JOB = the(Survey), the(Job, pk="job")
OF_RATER = "{it.pseudonym} of the campaign “{it.campaign}”"

ACCOUNTS = {
    "invitation": account(_accepted, as_rater=True),
    "forgotten": account("Had a password link sent by email"),
    "new-password": account("Set a password by an emailed link"),
    "account": account(
        by_field(
            {
                "name": "Created the API token “{form[name]}”",
                "email": "Changed their email address",
                "old_password": "Changed their password",
            }
        )
    ),
    "revoke-token": account(
        "Revoked the API token “{it}” of “{it.user}”", the(ApiToken), account=lambda c: c.it.user
    ),
    "people": account(lambda c: f"Invited {_invited(c.new['invitation'], 'new[invitation]')}"),
    "change-access": account(_access, the(User), account=lambda c: c.it),
    "password-link": account("Made a password link for “{it}”", the(User), account=lambda c: c.it),
    "withdraw": account(_withdrawn, the(Invitation), account=lambda c: c.it.user),
    "fissura adduser": account(
        _added_user, account=lambda c: (c.new.get("apitoken") or c.new["invitation"]).user
    ),
}
CAMPAIGNS = {
    "new-campaign": campaigns("Created the campaign “{new[campaign]}”"),
    "fissura campaign": campaigns("Created and opened the campaign “{new[campaign]}”"),
    "design": campaigns("Changed the design of the campaign “{it}”", CAMPAIGN),
    "change-state": campaigns("Set the campaign “{it}” to {given[state]}", CAMPAIGN),
    "pair": campaigns("Changed pair {given[number]} of the campaign “{it}”", CAMPAIGN),
    "raters": campaigns(
        by_field(
            {
                "people": "Invited raters to the campaign “{it}”",
                "add-user": "Added a rater to the campaign “{it}”",
                "reserved": "Kept ratings for a group in the campaign “{it}”",
            }
        ),
        CAMPAIGN,
    ),
    "rater": campaigns(f"Changed the group, limit or standing of {OF_RATER}", RATER),
    "remove-rater": campaigns(f"Removed {OF_RATER}", RATER),
    "restore-rater": campaigns(f"Restored {OF_RATER}", RATER),
    "anonymise": deletion("Anonymised a rater of the campaign “{it}”", CAMPAIGN),
    "join": campaigns("Became a rater in the campaign “{it}”", CAMPAIGN, as_rater=True),
    "introduction": campaigns("Began to rate in the campaign “{it}”", CAMPAIGN, as_rater=True),
    "finish": campaigns("Finished rating in the campaign “{it}”", CAMPAIGN, as_rater=True),
    "take-snapshot": campaigns(
        lambda c: "Started the job “{new[job]}”" if "job" in c.new else "Took {new[snapshot]}"
    ),
    "delete-campaign": deletion("Deleted the campaign “{it}”", CAMPAIGN),
    "upload-table": campaigns("Uploaded the table “{new[table]}”"),
    "import-table": campaigns("Started to import the table “{it}”", the(Table)),
    "delete-table": deletion("Deleted the table “{it}”", the(Table)),
}
LIBRARY = {
    "fissura catalogue": library(_catalogued),
    "catalogue": library("Started the job “{new[job]}”"),
    "delete-from-catalogue": deletion("Deleted “{given[name]}” from the catalogue"),
    "queries": library("Made the query “{new[query]}”"),
    "api-queries": library("Made the query “{new[query]}”"),
    "query": library("Asked the query “{it}” again, with another width", the(Query)),
    "take-to-editor": library("Took the query “{it}” to the editor", the(Query)),
    "api-tracing": library("Drew in the query “{it}”", the(Query), once_a_sitting=True),
    "api-proposals": library("Asked for proposed traces in the query “{it}”", the(Query)),
    "file-query": library("Saved the query “{it}” in a case, as “{form[name]}”", the(Query)),
    "delete-query": deletion("Deleted the query “{it}”", the(Query)),
    "new-case": library("Created the case “{new[case]}”"),
    "import-cases": library("Started the job “{new[job]}”"),
    "case": library("Added photos to the case “{it}”", the(Case)),
    "edit-case": library("Edited the case “{it}”", the(Case)),
    "new-elevation": library("Added the elevation “{new[query]}” to the case “{new[query].case}”"),
    "list-case": library("Put the case “{it}” in the library", the(Case)),
    "retire-case": library("Took the case “{it}” out of the library", the(Case)),
    "delete-case": deletion("Deleted the case “{it}”", the(Case)),
    "delete-close-up": deletion("Deleted the photo “{it}” of the case “{it.case}”", the(CloseUp)),
    "markings": library("Sent photos to have their {form[kind]} marked"),
    "delete-marking": deletion("Deleted the marked photo “{it}”", the(Marking)),
}
MODELS = {
    "import-model": models("Started to import a model file"),
    "activate": models("Activated {it}, of {it.kind}", the(ModelVersion)),
    "calibrate": models("Made {new[modelversion]} by calibrating {it.version}", the(Scoring)),
    "delete-model": deletion("Deleted {it}, of {it.kind}", the(ModelVersion)),
    "train": models("Started the job “{new[job]}”"),
    "fissura train": models(_trained),
    "choose-pairs": models("Started the job “{new[job]}”"),
    "new-dataset": models("Created the data set “{new[dataset]}”"),
    "add-images": models("Added images to the data set “{it}”", the(DataSet)),
    "train-masks": models("Started training on the data set “{it}”", the(DataSet)),
    "compare": models("Compared models on the data set “{it}”", the(DataSet)),
    "remove-image": deletion("Deleted “{it}” from the data set “{it.dataset}”", the(LabelledImage)),
    "delete-dataset": deletion("Deleted the data set “{it}”", the(DataSet)),
    **{paper.launch_route: models("Started the job “{new[job]}”") for paper in PAPERS.values()},
    "fissura experiment": models(lambda c: "Ran the {given[paper]} experiment" * ("job" in c.new)),
    "delete-experiment": deletion("Deleted {it}, on {it.data}", the(Experiment)),
}
SETTINGS = surveys("Changed the settings of “{it}”", SURVEY)
RUNNING = surveys("Ran {new[assessment].version} on “{it}”", SURVEY)
TUNING = surveys("Started to fine-tune a model on “{it}”", SURVEY)
REPORTING = surveys("Asked for a report on “{it}”", SURVEY)
SURVEYS = {
    "api-surveys": surveys("Created the survey “{new[survey]}”"),
    "api-decks": surveys("Created the deck “{new[deck]}”"),
    "fissura survey": surveys(_imported("survey")),
    "fissura deck": surveys(_imported("deck")),
    "api-upload": surveys("Sent “{it}” to “{it.survey}”", the(Upload), once_a_sitting=True),
    **dict.fromkeys(["survey-settings", "deck-settings", "api-deck"], SETTINGS),
    **dict.fromkeys(["survey-model", "deck-model"], RUNNING),
    **dict.fromkeys(["survey-tune", "deck-tune"], TUNING),
    **dict.fromkeys(
        ["survey-reports", "deck-reports", "api-reports", "api-deck-reports"], REPORTING
    ),
    "api-patch": surveys("Reviewed patches of “{it.survey}”", the(Patch), once_a_sitting=True),
    "survey-recount": surveys("Had the blocks of “{it}” counted", SURVEY, once_a_sitting=True),
    "survey-lines": surveys("Imported joint lines into “{it}”", SURVEY),
    "survey-zones": surveys("Added the zone “{new[zone]}” to “{it}”", SURVEY),
    "survey-marks": surveys("Marked {new[mark]} in “{it}”", SURVEY),
    "remove-zone": deletion("Deleted the zone “{it}” of “{it.survey}”", the(Zone)),
    "remove-mark": deletion("Deleted the mark at {it} in “{it.survey}”", the(Mark)),
    "api-defects": surveys("Reviewed defects of “{it}”", SURVEY, once_a_sitting=True),
    "deck-prepare": surveys(
        by_tool(
            {
                "area": "Added the area “{new[area]}” to “{it}”",
                "split": "Split “{it}” into {new[area].kind}s",
                "outline": "Set the outline of “{it}”",
                "direction": "Set the direction of traffic on “{it}”",
                "straight": "Reset the direction of traffic on “{it}”",
                "scale": "Set the scale of “{it}”",
                "picture": "Laid a picture over “{it}”",
            }
        ),
        SURVEY,
    ),
    "deck-soundings": surveys(
        by_tool({"one": "Recorded a sounding of “{it}”", "file": "Imported soundings of “{it}”"}),
        SURVEY,
    ),
    "deck-growth": surveys("Chose the earlier survey to compare “{it}” with", SURVEY),
    "flights": surveys("Sent thermal frames to be converted"),
    "delete-flight": deletion("Deleted the converted frames “{it}”", the(Flight)),
    "remove-area": deletion("Deleted the area “{it}” of “{it.deck}”", the(Area)),
    "remove-sounding": deletion("Deleted soundings of “{it.deck}”", the(Sounding)),
    "delete-report": deletion(
        "Deleted the report of {it.created_at:%d %B %Y, %H:%M} on “{it.survey}”", the(Delivery)
    ),
    "delete-survey": deletion(
        lambda c: f"Deleted the {'deck' if c.it.is_deck else 'survey'} “{{it}}”", SURVEY
    ),
}
JOBS = {
    "cancel-job": jobs("Cancelled the job “{it}”", the(Job)),
    "retry-job": jobs("Retried the job “{it}”", the(Job)),
    "delete-job": deletion("Deleted the job “{it}”", the(Job)),
    "survey-cancel": jobs("Cancelled the job “{it}”", SURVEY_JOB),
    "survey-retry": jobs("Retried the job “{it}”", SURVEY_JOB),
    "survey-dismiss": deletion("Deleted the job “{it}”", SURVEY_JOB),
    "remove-demo": deletion("Deleted the demonstration"),
}
UNRECORDED = [
    *("login", "logout"),  # Django's signals tell of these.
    *("api-next", "api-rating"),  # A rating is its own record, and its path must stay quick.
    *("api-next-patch", "api-scores"),  # They lease a patch, and keep nothing.
    *(f"fissura {name}" for name in ("serve", "web", "worker")),
    # These leave the installation as it is, but for stocking a new one.
    *(f"fissura {name}" for name in ("agreement", "patterns", "query", "evaluate", "segment")),
    *(f"fissura {name}" for name in ("thermal", "unroll", "backup", "check")),
    *(f"fissura {name}" for name in ("restore", "move")),  # They add to the trail that they bring.
]
WORDING: dict[str, Wording | None] = {
    **ACCOUNTS,
    **CAMPAIGNS,
    **LIBRARY,
    **MODELS,
    **SURVEYS,
    **JOBS,
    **dict.fromkeys(UNRECORDED),
}
