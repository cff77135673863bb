from typing import Any

from django.db import migrations, models


def name_the_passes(apps: Any, schema_editor: Any) -> None:
    """Work on an assessment that has its first maps is sampling."""
    jobs = apps.get_model("jobs", "Job").objects.filter(function__endswith=".segmenting.segment")
    for assessment in apps.get_model("surveys", "Assessment").objects.exclude(files={}):
        assessment.parts.update(sampled=True)
        for job in jobs.filter(arguments__number=assessment.pk).exclude(state="done"):
            job.arguments["sampling"] = True
            job.save(update_fields=["arguments"])


class Migration(migrations.Migration):
    dependencies = [("surveys", "0003_edits"), ("jobs", "0001_initial")]

    operations = [
        migrations.AddField("part", "sampled", models.BooleanField(default=False)),
        migrations.RemoveConstraint("part", "one_part_a_tile"),
        migrations.AddConstraint(
            "part",
            models.UniqueConstraint(
                models.F("assessment"),
                models.F("sampled"),
                models.F("number"),
                name="one_part_a_pass",
            ),
        ),
        migrations.RunPython(name_the_passes),
    ]
