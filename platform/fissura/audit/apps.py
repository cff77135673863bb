from django.apps import AppConfig
from django.contrib.auth import signals
from django.db.models.signals import post_save


class AuditConfig(AppConfig):
    name = "fissura.audit"

    def ready(self) -> None:
        from fissura.audit import signing_in, watching

        post_save.connect(watching.notice_row)
        signals.user_logged_in.connect(signing_in.signed_in)
        signals.user_logged_out.connect(signing_in.signed_out)
        signals.user_login_failed.connect(signing_in.failed)
