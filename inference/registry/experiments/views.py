from django.contrib import messages
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.jobs.actions import wake
from fissura.templating import page_of, posted
from inference.registry.experiments import actions
from inference.registry.experiments.figures import SMALLEST_AVC, figures_of
from inference.registry.experiments.forms import TunnelExperimentForm
from inference.registry.experiments.papers import PAPERS
from inference.registry.experiments.tables import patches_csv, score_tables
from inference.registry.models import Experiment
from inference.segmentation.kinds import KINDS
from inference.tunnels.experiment.results import Results
from labelling.api import download


@allow(ENGINEERS)
def index(request: UserRequest) -> HttpResponse:
    jobs = actions.open_jobs().visible_to(request.user)[:10]
    context = {
        "page": page_of(request, Experiment.objects.defer("results"), 20),
        "papers": PAPERS.values(),
        "jobs": jobs,
        "live": any(job.unfinished for job in jobs),
        "kinds": KINDS.values(),
    }
    return render(request, "registry/experiments/list.html", context)


@allow(ADMINS)
def new_tunnel_experiment(request: UserRequest) -> HttpResponse:
    form = TunnelExperimentForm(*posted(request))
    if form.is_valid():
        return redirect(wake(actions.new_tunnel_experiment(by=request.user, **form.cleaned_data)))
    return render(request, "registry/experiments/new_tunnels.html", {"form": form})


@allow(ENGINEERS)
def detail(request: UserRequest, pk: int) -> HttpResponse:
    experiment = get_object_or_404(Experiment, pk=pk)
    results = Results.model_validate(experiment.results)
    context = {
        "experiment": experiment,
        "results": results,
        "tables": score_tables(results),
        "smallest_avc": SMALLEST_AVC,
    }
    return render(request, "registry/experiments/tunnels.html", context | figures_of(results))


@allow(ENGINEERS)
def picture(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(get_object_or_404(Experiment, pk=pk).picture)


@allow(ENGINEERS)
def patches(request: UserRequest, pk: int) -> StreamingHttpResponse:
    return download(patches_csv(get_object_or_404(Experiment, pk=pk)), f"experiment-{pk}.csv")


@allow(ADMINS)
@require_POST
def delete(request: UserRequest, pk: int) -> HttpResponse:
    actions.delete_experiment(get_object_or_404(Experiment, pk=pk))
    messages.success(request, f"Experiment {pk} has been deleted.")
    return redirect("experiments")
