"""What goes with a model, a data set, a labelled image or an experiment."""

from functools import partial

from django.urls import reverse

from fissura.deleting import Deletion
from fissura.jobs.models import Job
from inference.registry import discarding
from inference.registry.experiments.actions import delete_experiment
from inference.registry.masks import actions
from inference.registry.models import SIMILARITY, DataSet, Experiment, LabelledImage, ModelVersion
from inference.surveys.models import Survey, Tuning


def of_model(version: ModelVersion) -> Deletion:
    return Deletion(
        str(version),
        partial(discarding.delete_version, version),
        back=version,
        then="models" if version.kind == SIMILARITY else reverse("models-of", args=[version.kind]),
        goes={
            "score(s) in comparisons": version.scorings.all(),
            "comparison(s) with no other model": discarding.compared_alone(version),
            "record(s) of its fine-tuning": Tuning.objects.filter(version=version),
            "job(s)": discarding.jobs_of(version),
        },
        stays={"survey(s) that it mapped": Survey.objects.filter(assessment__version=version)},
        note="Results that it gave stay, and still name it. Download it first if you may need it.",
        check=partial(discarding.require_unused, version),
    )


def of_dataset(dataset: DataSet) -> Deletion:
    return Deletion(
        f"the data set “{dataset}”",
        partial(actions.delete_dataset, dataset),
        back=dataset,
        then=reverse("models-of", args=[dataset.kind]),
        goes={
            "labelled image(s)": dataset.images.all(),
            "comparison(s)": dataset.comparisons.all(),
            "job(s)": Job.objects.filter(subject=dataset.subject),
        },
        note="Models trained on it and the results of experiments stay.",
        check=partial(actions.require_idle, dataset),
    )


def of_image(image: LabelledImage) -> Deletion:
    return Deletion(
        f"the image “{image}” and its mask",
        partial(actions.remove_image, image),
        back=image.dataset,
        check=partial(actions.require_idle, image.dataset),
    )


def of_experiment(experiment: Experiment) -> Deletion:
    return Deletion(
        f"the results of {experiment}",
        partial(delete_experiment, experiment),
        back=experiment,
        then="experiments",
        goes={"job(s)": Job.objects.filter(result_url=experiment.get_absolute_url())},
    )
