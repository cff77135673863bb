import json

from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from inference.library import answers
from inference.library.embedding import shelf_of
from inference.library.models import Reply
from inference.library.scoring.pairs import is_batch, read_pairs
from inference.registry.versions import active_version
from inference.similarity.errors import NotAPattern
from inference.similarity.scoring import score_pairs


def score(run: Run) -> None:
    try:
        sent = json.loads(storage.local_path(run.job.file).read_bytes())
    except (ValueError, RecursionError) as error:
        raise Refused(f"The request is not JSON: {error}.") from error
    shelf = shelf_of(active_version())
    try:
        scores = [answers.scores(s) for s in score_pairs(read_pairs(sent), model=shelf.network)]
    except NotAPattern as error:
        raise Refused(str(error)) from error
    content = {"scores": scores} if is_batch(sent) else scores[0]
    with run.finishing() as job:
        Reply.objects.create(job=job, content=content | {"model": answers.model(shelf.version)})
