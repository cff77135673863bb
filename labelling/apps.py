from django.apps import AppConfig


class LabellingConfig(AppConfig):
    name = "labelling"

    def ready(self) -> None:
        from fissura.accounts.actions import invitation_accepted
        from labelling.raters import take_seat

        invitation_accepted.connect(take_seat)
