"""Django's sessions, read with plain SQL, since every rating and every picture reads one."""

from typing import Any

from django.contrib.sessions.backends import db
from django.utils import timezone

from fissura import sql

UNEXPIRED = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        found = sql.first_row(UNEXPIRED, self.session_key, timezone.now())
        return self.decode(found[0]) if found else super().load()
