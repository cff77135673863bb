"""What goes with a query, a case, a close-up or a marked photo."""

from functools import partial

from django.db.models import Q, QuerySet

from fissura.deleting import Deletion
from fissura.jobs.models import Job
from inference.library import queries
from inference.library.cases.actions import delete_case
from inference.library.markings.actions import delete_marking, job_of
from inference.library.models import Case, CloseUp, Marking, Query

PATTERNS = "library pattern(s) that earlier answers show"


def jobs_of(found: QuerySet[Query]) -> QuerySet[Job]:
    subjects = [query.subject for query in found.only("case")]
    return Job.objects.filter(Q(pk__in=found.values("job")) | Q(subject__in=subjects))


def of_query(query: Query) -> Deletion:
    return Deletion(
        f"the query “{query}”",
        partial(queries.forget, query),
        back=query,
        then=query.case or "queries",
        goes={"job(s)": jobs_of(Query.objects.filter(pk=query.pk))},
        stays={PATTERNS: query.entries.all()},
        note="Its file, its drawing and its answer go with it.",
        check=partial(queries.require_unlisted, query),
    )


def of_case(case: Case) -> Deletion:
    return Deletion(
        f"the case “{case}”",
        partial(delete_case, case),
        back=case,
        then="cases",
        goes={
            "elevation(s)": case.elevations.all(),
            "photo(s)": case.close_ups.all(),
            "job(s)": jobs_of(case.elevations.all()),
        },
        stays={PATTERNS: case.entries.all()},
        note="Queries will no longer be compared with it." * (case.state == Case.State.LISTED),
    )


def of_close_up(close_up: CloseUp) -> Deletion:
    return Deletion(f"the photo “{close_up}”", close_up.delete, back=close_up.case)


def of_marking(marking: Marking) -> Deletion:
    return Deletion(
        f"the marked photo “{marking}”",
        partial(delete_marking, marking),
        back=marking,
        then="markings",
        goes={"job(s)": job_of(marking)},
        note="Its maps go with it.",
    )
