from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("surveys", "0002_decks"),
    ]

    operations = [
        migrations.AddField(
            model_name="survey",
            name="edits",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="delivery",
            name="edits",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
