from django.urls import path

from fissura.jobs import views

urlpatterns = [
    path("jobs/", views.jobs, name="jobs"),
    path("jobs/<int:pk>/", views.job, name="job"),
    path("jobs/<int:pk>/picture/", views.picture, name="job-picture"),
    path("jobs/<int:pk>/cancel/", views.cancel, name="cancel-job"),
    path("jobs/<int:pk>/retry/", views.retry, name="retry-job"),
    path("jobs/<int:pk>/delete/", views.delete, name="delete-job"),
]
