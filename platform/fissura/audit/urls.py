from django.urls import path

from fissura.audit import views

urlpatterns = [
    path("people/trail/", views.trail, name="trail"),
    path("people/trail.csv", views.export, name="trail-csv"),
]
