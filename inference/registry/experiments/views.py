from collections.abc import Callable

from django.forms import Form
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from fissura import storage
from fissura.accounts.access import ADMINS, ENGINEERS, UserRequest, allow
from fissura.deleting import confirm
from fissura.errors import Refused
from fissura.jobs.actions import wake
from fissura.jobs.models import Job
from fissura.spreadsheets import download
from fissura.templating import page_of
from inference.registry import deletions
from inference.registry.experiments import actions
from inference.registry.experiments.cracks.forms import CrackExperimentForm
from inference.registry.experiments.cracks.launching import new_crack_experiment
from inference.registry.experiments.decks.forms import DeckExperimentForm
from inference.registry.experiments.decks.launching import new_deck_experiment
from inference.registry.experiments.papers import CRACKS, DECKS, PAPERS, TUNNELS
from inference.registry.experiments.showing import REPORTS
from inference.registry.experiments.tunnels.forms import TunnelExperimentForm
from inference.registry.experiments.tunnels.launching import new_tunnel_experiment
from inference.registry.models import Experiment
from inference.segmentation.kinds import KINDS
from labelling.raters import is_still_rating

LAUNCHES: dict[str, tuple[type[Form], Callable[..., Job]]] = {
    CRACKS: (CrackExperimentForm, new_crack_experiment),
    TUNNELS: (TunnelExperimentForm, new_tunnel_experiment),
    DECKS: (DeckExperimentForm, new_deck_experiment),
}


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
def launch(request: UserRequest, paper: str) -> HttpResponse:
    form_class, new_job = LAUNCHES[paper]
    form = form_class(request.POST or None, initial=request.GET.dict())
    if form.is_valid():
        try:
            return redirect(wake(new_job(by=request.user, **form.cleaned_data)))
        except Refused as error:
            form.add_error(None, str(error))
    context = {"form": form, "paper": PAPERS[paper]}
    return render(request, f"registry/experiments/new_{paper}.html", context)


def _shown_to(request: UserRequest, pk: int) -> Experiment:
    experiment = get_object_or_404(Experiment, pk=pk)
    if (snapshot := experiment.snapshot) and is_still_rating(snapshot.campaign, request.user):
        raise Refused(f"These results would sway your ratings. Finish {snapshot.campaign} first.")
    return experiment


@allow(ENGINEERS)
def detail(request: UserRequest, pk: int) -> HttpResponse:
    experiment = _shown_to(request, pk)
    context = REPORTS[experiment.paper].context_of(experiment, request.GET.dict())
    template = f"registry/experiments/{experiment.paper}.html"
    return render(request, template, context | {"experiment": experiment})


@allow(ENGINEERS)
def picture(request: UserRequest, pk: int) -> FileResponse:
    return storage.jpeg_response(_shown_to(request, pk).picture)


@allow(ENGINEERS)
def figures(request: UserRequest, pk: int) -> StreamingHttpResponse:
    experiment = _shown_to(request, pk)
    return download(REPORTS[experiment.paper].as_csv(experiment), f"experiment-{pk}.csv")


@allow(ADMINS)
def delete(request: UserRequest, pk: int) -> HttpResponse:
    return confirm(request, deletions.of_experiment(get_object_or_404(Experiment, pk=pk)))
