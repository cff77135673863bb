from django.urls import path

from inference.registry import views

urlpatterns = [
    path("models/", views.index, name="models"),
    path("models/<int:pk>/", views.detail, name="model"),
    path("models/<int:pk>/file/", views.download, name="download-model"),
    path("models/<int:pk>/activate/", views.activate, name="activate"),
    path("campaigns/<slug:slug>/train/", views.train, name="train"),
]
