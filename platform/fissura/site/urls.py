from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from fissura.site import views
from fissura.workers.views import workers

handler500 = "fissura.refusals.server_error"
urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("demo/remove/", views.remove_demo, name="remove-demo"),
    path("jobs/workers/", workers, name="workers"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("", include("labelling.urls")),
    path("", include("fissura.accounts.urls")),
    path("", include("fissura.audit.urls")),
    path("", include("fissura.jobs.urls")),
    path("", include("inference.registry.urls")),
    path("", include("inference.library.urls")),
    path("", include("inference.surveys.urls")),
    path("", include("inference.surveys.decks.urls")),
]
