from django.urls import path

from inference.registry import views
from inference.registry.experiments import views as experiments
from inference.registry.experiments.papers import PAPERS
from inference.registry.masks import views as masks
from inference.registry.ratings import views as ratings

urlpatterns = [
    path("models/", views.index, name="models"),
    path("models/import/", views.import_model, name="import-model"),
    path("models/<int:pk>/", views.detail, name="model"),
    path("models/<int:pk>/file/", views.download, name="download-model"),
    path("models/<int:pk>/picture/", views.picture, name="model-picture"),
    path("models/<int:pk>/activate/", views.activate, name="activate"),
    path("models/<int:pk>/delete/", views.delete, name="delete-model"),
    path("models/of/<slug:kind>/", views.of_kind, name="models-of"),
    path("models/of/<slug:kind>/upload/", masks.new_dataset, name="new-dataset"),
    path("models/data/<int:pk>/", masks.dataset, name="dataset"),
    path("models/data/<int:pk>/add/", masks.add_images, name="add-images"),
    path("models/data/<int:pk>/delete/", masks.delete_dataset, name="delete-dataset"),
    path("models/data/<int:pk>/train/", masks.train, name="train-masks"),
    path("models/data/<int:pk>/compare/", masks.compare, name="compare"),
    path("models/images/<int:pk>/preview/", masks.preview, name="image-preview"),
    path("models/images/<int:pk>/overlay/", masks.overlay, name="image-overlay"),
    path("models/images/<int:pk>/remove/", masks.remove_image, name="remove-image"),
    path("models/comparisons/<int:pk>/", masks.comparison, name="comparison"),
    path("models/scorings/<int:pk>/picture/", masks.scoring_picture, name="scoring-picture"),
    path("models/scorings/<int:pk>/calibrate/", masks.calibrate, name="calibrate"),
    path("models/experiments/", experiments.index, name="experiments"),
    *(
        path(f"models/experiments/{name}/", experiments.launch, {"paper": name}, paper.launch_route)
        for name, paper in PAPERS.items()
    ),
    path("models/experiments/<int:pk>/", experiments.detail, name="experiment"),
    path("models/experiments/<int:pk>/picture/", experiments.picture, name="experiment-picture"),
    path("models/experiments/<int:pk>/csv/", experiments.figures, name="experiment-csv"),
    path("models/experiments/<int:pk>/delete/", experiments.delete, name="delete-experiment"),
    path("campaigns/<slug:slug>/train/", ratings.train, name="train"),
    path("campaigns/<slug:slug>/train/choose/", ratings.choose, name="choose-pairs"),
]
