from django.urls import include, path

from inference.library import api, browsing, views
from inference.library.cases import views as cases
from inference.library.catalogue import views as catalogue
from inference.library.editor import api as editor_api
from inference.library.editor import views as editor
from inference.library.markings import views as markings
from inference.library.scoring.api import Scores

of_a_query = [
    path("", views.query, name="query"),
    path("delete/", views.delete_query, name="delete-query"),
    path("upload/", views.upload_image, name="query-upload"),
    path("pattern.json", views.pattern_json, name="query-json"),
    path("plate/", views.plate, name="query-plate"),
    path("over/<int:entry_id>/", views.overlay, name="query-overlay"),
    path("photo/", editor.photo, name="query-photo"),
    path("correct/", editor.take_to_editor, name="take-to-editor"),
    path("editor/", editor.editor, name="editor"),
    path("live/", editor.live, name="query-live"),
    path("case/", cases.file_query, name="file-query"),
]
of_cases = [
    path("", cases.cases, name="cases"),
    path("new/", cases.edit, name="new-case"),
    path("import/", cases.import_cases, name="import-cases"),
    path("<int:pk>/", cases.case, name="case"),
    path("<int:pk>/edit/", cases.edit, name="edit-case"),
    path("<int:case_id>/elevation/", views.queries, name="new-elevation"),
    path("<int:pk>/list/", cases.list_case, name="list-case"),
    path("<int:pk>/retire/", cases.retire, name="retire-case"),
    path("<int:pk>/delete/", cases.delete, name="delete-case"),
    path("<int:pk>/report/", cases.report, name="case-report"),
    path("close-ups/<int:pk>/", cases.close_up, name="close-up"),
    path("close-ups/<int:pk>/delete/", cases.delete_close_up, name="delete-close-up"),
]
urlpatterns = [
    path("queries/", views.queries, name="queries"),
    path("queries/<int:pk>/", include(of_a_query)),
    path("library/", browsing.library, name="library"),
    path("library/archetypes/<str:name>/", browsing.archetype, name="archetype"),
    path("library/<int:pk>/", browsing.entry_image, name="entry"),
    path("library/catalogue/", catalogue.catalogue, name="catalogue"),
    path("library/catalogue/<str:name>/delete/", catalogue.delete, name="delete-from-catalogue"),
    path("library/cases/", include(of_cases)),
    path("photos/", markings.markings, name="markings"),
    path("photos/<int:pk>/", markings.marking, name="marking"),
    path("photos/<int:pk>/delete/", markings.delete, name="delete-marking"),
    path("photos/<int:pk>/files/<str:name>", markings.file, name="marking-file"),
    path("api/queries/", api.Queries.as_view(), name="api-queries"),
    path("api/queries/<int:pk>/", api.QueryAnswer.as_view(), name="api-query"),
    path("api/queries/<int:pk>/tracing/", editor_api.QueryTracing.as_view(), name="api-tracing"),
    path("api/queries/<int:pk>/proposals/", editor_api.Proposals.as_view(), name="api-proposals"),
    path("api/scores/", Scores.as_view(), name="api-scores"),
]
