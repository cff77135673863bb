from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("library", "0004_markings"),
    ]

    operations = [
        migrations.AddField(
            model_name="query",
            name="up",
            field=models.CharField(blank=True, max_length=6),
        ),
    ]
