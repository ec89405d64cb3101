from django.db import transaction

from annotation.errors import Refusal, quoted
from annotation.models import Annotation, Batch, Project, Rater, User
from annotation.projects.writing import lock, log
from annotation.rubrics.queries import scored_criteria
from metrics.models import Sampling


@transaction.atomic
def declare_sampling(*, project: Project, batch: int, method: str, criterion: str, judge: int, actor: User) -> None:
    lock(project)
    found = project.batches.filter(kind=Batch.Kind.IMPORT, pk=batch).first()
    version = next((each for each in scored_criteria(project) if each.key == criterion), None)
    if not found or not version:
        raise Refusal("The project has no such file of labels, or no such criterion.")
    if method not in Sampling.Method.values:
        raise Refusal(f"{quoted(method)} is not a way of sampling. Choose one from the list.")
    rater = (
        project.raters.filter(pk=judge, kind=Rater.Kind.JUDGE).first() if method == Sampling.Method.VERDICT else None
    )
    if (
        method == Sampling.Method.VERDICT
        and not Annotation.objects.filter(rater=rater, version__pool=version.pool).exists()
    ):
        raise Refusal(f"A sample within a judge’s levels needs a judge that has scored {version.name}.")
    terms = {"method": method, "criterion": version.criterion, "judge": rater}
    declared, _ = Sampling.objects.update_or_create(batch=found, defaults=terms)
    log(
        project,
        actor,
        "sampling",
        f"Declared how the items of {found.name} were chosen. {declared.get_method_display()}.",
    )
