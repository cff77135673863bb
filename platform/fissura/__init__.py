"""The Django project: settings, accounts, jobs and storage."""
