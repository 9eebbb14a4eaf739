"""The ECB's test of the AUC against its initial value."""

from collections.abc import Iterator

from scipy.special import ndtr

from validator.binning.grades import grades
from validator.checks.presenting import measure_for
from validator.declaration import MODELS, OUTCOMES, NotRunError, check
from validator.loans import Loans
from validator.performance.models import in_sample_doubt
from validator.results import Block, Cell, Measure, Table, Unit, index, lead, say
from validator.stats.arrays import ratio
from validator.stats.contrasts import delong_auc
from validator.stats.estimate import normal_estimate
from validator.study import Concern, Study, Trial

_FALLEN = Concern(
    limit="initial_gini_fall",
    title=say("The model ranks worse than at its initial validation"),
    observation=say(
        "The AUC of the grades of {model} is {now}, against {initial} at first: {value:full} of the Gini is lost."
    ),
    action=say("Find which factors or segments have weakened, and refit the model on recent loans."),
    cause="weak_ranking",
)
"""The concern that a model's AUC has fallen since its initial validation."""


@check(
    "discrimination.initial",
    say("AUC against its initial value"),
    needs=[MODELS, OUTCOMES],
    limits=["initial_gini_fall"],
)
def initial(study: Study) -> Iterator[Block]:
    """Test whether the grades' AUC has fallen from its stated initial value, or else from that on the reference."""
    reference_stands_in = study.reference is not study.reviewed and study.has_reference
    models = [name for name in study.models if reference_stands_in or study.spec.models[name].initial_auc]
    if not models:
        raise NotRunError(say("No initial AUC is stated, and no training sample stands in."), "models.NAME.initial_auc")
    rows: list[list[Cell]] = []
    readings = []
    for model in models:
        measure = measure_for(study, model)
        stated = study.spec.models[model].initial_auc
        first = stated or _grade_auc(study, model, study.reference)[0]
        auc, error = _grade_auc(study, model, study.reviewed)
        statistic = ratio(first - auc, error)
        now = measure("grade_auc", normal_estimate(auc, error).clipped(0, 1), Unit.INDEX)
        p = measure("initial_auc_p", ndtr(-statistic), Unit.P_VALUE)
        # A fall from the reference is already rated, on the scores themselves.
        fall: Measure | None = None
        if stated:
            defaults = grades(study, model).graded(study.reviewed.known).rarer_outcomes
            trial = Trial(
                _FALLEN, defaults, doubt=in_sample_doubt(study), details={"now": index(auc), "initial": index(first)}
            )
            lost = normal_estimate(first - auc, error).scaled(ratio(1, abs(first - 0.5)))
            fall = measure("initial_gini_fall", lost, Unit.PERCENT, trial=trial)
        source = say("As stated") if stated else study.reference.title
        rows.append([model, source, index(first), now, measure("initial_auc_s", statistic, Unit.NUMBER), p, fall])
        readings.append(say("from {first} to {now} for {model}", model=model, now=now, first=index(first)))
    yield lead(say("Measured on grades or bands, the AUC has gone {changes}.", changes=readings))
    columns = [
        say("Model"),
        say("Initial value"),
        say("Initial AUC"),
        say("AUC now"),
        say("S"),
        say("P-value"),
        say("Gini lost"),
    ]
    width = len(columns) if any(study.spec.models[model].initial_auc for model in models) else -1
    yield Table(
        title=study.reviewed.caption(say("The ECB's test of the AUC on grades")),
        columns=[*columns[:width]],
        rows=[row[:width] for row in rows],
        note=say(
            "A small p-value says that the AUC has fallen. Only a fall from a stated initial value is rated here."
        ),
    )


def _grade_auc(study: Study, model: str, sample: Loans) -> tuple[float, float]:
    """The AUC of the model's grades, and its standard error."""
    scale = grades(study, model)
    loans = scale.graded(sample.known)
    return delong_auc(scale.ranking(loans), loans.outcome, loans.design)
