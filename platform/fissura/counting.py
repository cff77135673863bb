from typing import Any

from django.db.models import Func, IntegerField, QuerySet, Subquery


def count_of(rows: QuerySet[Any]) -> Subquery:
    """For an annotation. Unlike `Count`, it reads only what belongs to the rows that are listed."""
    total = Func("pk", function="COUNT", output_field=IntegerField())
    return Subquery(rows.order_by().values(total=total))
