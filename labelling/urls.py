from django.urls import include, path, re_path

from labelling import api
from labelling.views import agreement, campaigns, raters, rating, tables

campaign_pages = [
    path("", campaigns.overview, name="campaign"),
    path("design/", campaigns.design, name="design"),
    re_path(r"^make-(?P<state>open|paused|closed)/$", campaigns.change_state, name="change-state"),
    path("delete/", campaigns.delete, name="delete-campaign"),
    path("pairs/", campaigns.pairs, name="pairs"),
    path("pairs/<int:number>/", campaigns.pair, name="pair"),
    path("join/", raters.join, name="join"),
    path("raters/", raters.index, name="raters"),
    path("raters/<int:number>/", raters.detail, name="rater"),
    path("raters/<int:number>/remove/", raters.set_active, {"active": False}, name="remove-rater"),
    path("raters/<int:number>/restore/", raters.set_active, {"active": True}, name="restore-rater"),
    path("raters/<int:number>/anonymise/", raters.anonymise, name="anonymise"),
    path("agreement/", agreement.agreement, name="agreement"),
    path("exports/", agreement.exports, name="exports"),
    path("exports/snapshot/", agreement.take_snapshot, name="take-snapshot"),
    path("start/", rating.introduction, name="introduction"),
    re_path(
        r"^examples/(?P<number>\d{1,9})/(?P<side>left|right)/$",
        rating.example_image,
        name="example",
    ),
    path("rate/", rating.rate, name="rate"),
    path("finish/", rating.finish, name="finish"),
]

campaign_api = [
    path("next/", api.NextPair.as_view(), name="api-next"),
    path("ratings.csv", api.RatingsExport.as_view(), name="api-ratings"),
    path("means.csv", api.MeansExport.as_view(), name="api-means"),
    path("zooniverse.zip", api.ZooniverseExport.as_view(), name="api-zooniverse"),
    path("snapshots/<int:number>.csv", api.SnapshotExport.as_view(), name="api-snapshot"),
]

urlpatterns = [
    path("api/assignments/<slug:key>/rating/", api.AssignmentRating.as_view(), name="api-rating"),
    re_path(
        r"^api/assignments/(?P<key>\w+)/(?P<side>left|right)/$",
        api.AssignmentImage.as_view(),
        name="api-image",
    ),
    path("api/campaigns/<slug:slug>/", include(campaign_api)),
    path("campaigns/", campaigns.index, name="campaigns"),
    path("campaigns/new/", campaigns.design, name="new-campaign"),
    path("campaigns/<slug:slug>/", include(campaign_pages)),
    path("items/<int:pk>/", campaigns.item_image, name="item"),
    path("agreement/", tables.upload, name="upload-table"),
    path("agreement/<int:pk>/", tables.table, name="table"),
    path("agreement/<int:pk>/import/", tables.start_import, name="import-table"),
    path("agreement/<int:pk>/delete/", tables.delete, name="delete-table"),
]
