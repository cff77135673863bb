from django.urls import path

from inference.library import api, views

urlpatterns = [
    path("queries/", views.queries, name="queries"),
    path("queries/<int:pk>/", views.query, name="query"),
    path("queries/<int:pk>/delete/", views.delete_query, name="delete-query"),
    path("queries/<int:pk>/upload/", views.upload_image, name="query-upload"),
    path("queries/<int:pk>/pattern/", views.pattern_image, name="query-pattern"),
    path("library/", views.library, name="library"),
    path("library/archetypes/<str:name>/", views.archetype, name="archetype"),
    path("library/<int:pk>/", views.entry_image, name="entry"),
    path("api/queries/", api.Queries.as_view(), name="api-queries"),
    path("api/queries/<int:pk>/", api.QueryAnswer.as_view(), name="api-query"),
]
