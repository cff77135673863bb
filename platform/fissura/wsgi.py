import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from fissura.loading import loading_for_good

os.environ["DJANGO_SETTINGS_MODULE"] = "fissura.settings"
with loading_for_good():
    application = get_wsgi_application()
    get_resolver().check()  # Imports every view now, rather than during the first request.
