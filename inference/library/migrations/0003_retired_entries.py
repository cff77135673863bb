from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("library", "0002_cases")]

    operations = [
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                models.F("retired"), condition=models.Q(("retired", True)), name="retired_entries"
            ),
        ),
    ]
