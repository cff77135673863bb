from typing import Any

from django.db import migrations, models


def name_the_passes(apps: Any, schema_editor: Any) -> None:
    """Work on an assessment that has its first maps is sampling."""
    jobs = apps.get_model("jobs", "Job").objects.filter(function__endswith=".segmenting.segment")
    assessments = apps.get_model("surveys", "Assessment").objects.all()
    mapped = {assessment.pk for assessment in assessments if assessment.files}
    for part in apps.get_model("surveys", "Part").objects.all():
        part.sampled = part.assessment_id in mapped
        part.save(update_fields=["sampled"])
    for job in jobs.exclude(state="done"):
        job.arguments["sampling"] = job.arguments["number"] in mapped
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
