from django.urls import include, path

from inference.surveys import api, review_api
from inference.surveys.views import maps, reports, reviews, surveys

one_survey = [
    path("", maps.dashboard, name="survey"),
    path("tiles/<slug:name>/<int:level>/<int:col>/<int:row>", maps.tile, name="survey-tile"),
    path("blocks/", maps.blocks, name="survey-blocks"),
    path("recount/", maps.recount, name="survey-recount"),
    path("sections/", maps.sections, name="survey-sections"),
    path("sections.jpg", maps.sections_picture, name="survey-sections-picture"),
    path("review/", reviews.review, name="survey-review"),
    path("review/lines/", reviews.lines, name="survey-lines"),
    path("standing/", reviews.standing, name="survey-standing"),
    path("zones/", reviews.zones, name="survey-zones"),
    path("marks/", reviews.marks, name="survey-marks"),
    path("model/", reviews.model, name="survey-model"),
    path("tune/", reviews.tune, name="survey-tune"),
    path("reports/", reports.reports, name="survey-reports"),
    path("settings/", surveys.settings, name="survey-settings"),
    path("delete/", surveys.delete, name="delete-survey"),
    path("progress/", surveys.progress, name="survey-progress"),
    path("jobs/<int:job>/cancel/", surveys.cancel, name="survey-cancel"),
    path("jobs/<int:job>/retry/", surveys.retry, name="survey-retry"),
    path("jobs/<int:job>/dismiss/", surveys.dismiss, name="survey-dismiss"),
]
urlpatterns = [
    path("surveys/", surveys.surveys, name="surveys"),
    path("surveys/new/", surveys.new, name="new-survey"),
    path("surveys/<int:pk>/", include(one_survey)),
    path("surveys/zones/<int:pk>/remove/", reviews.remove_zone, name="remove-zone"),
    path("surveys/marks/<int:pk>/remove/", reviews.remove_mark, name="remove-mark"),
    path("surveys/tunings/<int:pk>/<str:name>", reviews.tuning_picture, name="tuning-picture"),
    path("surveys/reports/<int:pk>/delete/", reports.delete, name="delete-report"),
    path("api/surveys/", api.Surveys.as_view(), name="api-surveys"),
    path("api/surveys/<int:pk>/", api.OneSurvey.as_view(), name="api-survey"),
    path("api/surveys/<int:pk>/values/", api.Values.as_view(), name="api-values"),
    path("api/surveys/<int:pk>/reports/", api.Reports.as_view(), name="api-reports"),
    path("api/surveys/<int:pk>/next/", review_api.NextPatch.as_view(), name="api-next-patch"),
    path("api/reports/<int:pk>/<str:name>", api.Download.as_view(), name="survey-download"),
    path("api/uploads/<int:pk>/", api.Pieces.as_view(), name="api-upload"),
    path("api/patches/<int:pk>/", review_api.Edits.as_view(), name="api-patch"),
]
