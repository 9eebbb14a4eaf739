"""The ECB's test of the AUC against its initial value."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scipy.special import ndtr

from validator.binning.grades import grades
from validator.checks.discrimination.history import as_history, history_remark, recovered_on
from validator.checks.presenting import sentences, worst_first
from validator.declaration import MODELS, OUTCOMES, NotRunError, check
from validator.loans import Loans, Sample
from validator.performance.gini_change import selections_of, widened
from validator.performance.latest import latest_outcomes, outcomes_before, period_item, period_range, with_declined
from validator.performance.models import in_sample_doubt
from validator.performance.selection import selection
from validator.results import Block, Cell, Figure, Measure, Message, Table, Unit, Value, index, lead, say
from validator.stats.arrays import ratio
from validator.stats.contrasts import delong_auc
from validator.stats.estimate import normal_estimate
from validator.study import Concern, Study, Trial

_FALLEN = Concern(
    limit="initial_gini_fall",
    title=say("The model ranks worse than at its initial validation"),
    observation=say(
        "On {sample}, the AUC of the grades of {model} is {now}, against {initial} at first: "
        "{value:full} of the Gini is lost."
    ),
    action=say("Find which factors or segments have weakened, and refit the model on recent loans."),
    cause="weak_ranking",
)
"""The concern that a model's AUC has fallen since its initial validation."""
_FALLEN_BEYOND_SELECTION = replace(
    _FALLEN,
    observation=say(
        "On {sample}, the AUC of the grades of {model} is {now}, against {initial} at first. "
        "Even allowing for the declined applicants, {value:full} of the Gini is lost."
    ),
)
"""The concern that it has fallen by more than the selection of the loans explains."""
_NEGLIGIBLE_NARROWING = 1.03
"""The factor up to which a tighter selection's narrowing of the risk is ignored."""


class _AucTest(NamedTuple):
    """The test of one model on the sample under review, or on a span of its latest loans."""

    loans: Sample
    first: float
    """The initial AUC."""
    now: Measure
    cells: list[Cell]
    """The statistic and its p-value."""
    fall: Measure | None
    """The rated share of the Gini that is lost; None unless the initial value is stated."""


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
    tests = {model: _tests(study, model) for model in models}
    changes = [
        say("from {first} to {now} for {model}", model=model, now=found[0].now, first=index(found[0].first))
        for model, found in tests.items()
    ]
    overall = say("Measured on grades or bands, the AUC has gone {changes}.", changes=changes)
    narrowed = say("Only approved loans have an outcome, which lowers the AUC by itself.") if selection(study) else None
    yield lead(sentences(*(_fault_in_words(model, tests[model]) for model in models), overall, narrowed))
    columns = [
        say("Model"),
        say("Loans"),
        say("Initial value"),
        say("Initial AUC"),
        say("AUC now"),
        say("S"),
        say("P-value"),
        say("Gini lost"),
    ]
    rows: list[list[Cell]] = [
        [
            model,
            test.loans.title,
            say("As stated") if test.fall else study.reference.title,
            index(test.first),
            test.now,
            *test.cells,
            test.fall,
        ]
        for model in models
        for test in tests[model]
    ]
    width = len(columns) if any(study.spec.models[model].initial_auc for model in models) else -1
    yield Table(
        title=study.reviewed.caption(say("The ECB's test of the AUC on grades")),
        columns=[*columns[:width]],
        rows=[row[:width] for row in rows],
        groups=1,
        note=say(
            "A small p-value says that the AUC has fallen. Only a fall from a stated initial value is rated here."
        ),
    )


def _tests(study: Study, model: str) -> list[_AucTest]:
    """The tests on the sample under review and, against a stated value, on each span of its latest loans."""
    stated, reviewed = study.spec.models[model].initial_auc, study.reviewed
    first = stated or _grade_auc(study, model, study.reference)[0]
    spans = latest_outcomes(study) if stated else []
    spans = [span for span in spans if period_range(span)[0] > period_range(reviewed.known)[0]]
    tests: dict[Sample, _AucTest] = {}

    def fall_on(span: Sample) -> Measure:
        fall = tests[span].fall
        assert fall
        return fall

    for loans in [*spans, reviewed]:
        test = tests[loans] = _test(study, model, loans, first, len(spans) + 1)
        if test.fall and test.fall.flagged and (recent := recovered_on(study, model, loans, fall_on)):
            tests[loans] = _test(study, model, loans, first, len(spans) + 1, recent)
    return list(reversed(tests.values()))


def _test(study: Study, model: str, loans: Sample, first: float, family: int, recent: Sample | None = None) -> _AucTest:
    """Test the AUC on these loans. `recent` are later ones on which a fall has ended."""
    is_span = loans is not study.reviewed
    measure = partial(study.measure, model=model, sample=study.headline, item=period_item(loans) if is_span else None)
    auc, error = _grade_auc(study, model, loans)
    statistic, prefix = ratio(first - auc, error), "latest_" * is_span
    now = measure(f"{prefix}grade_auc", normal_estimate(auc, error).clipped(0, 1), Unit.INDEX)
    cells: list[Cell] = [
        measure(f"{prefix}initial_auc_s", statistic, Unit.NUMBER),
        measure(f"{prefix}initial_auc_p", ndtr(-statistic), Unit.P_VALUE),
    ]
    # A fall from the reference is already rated, on the scores themselves.
    if not study.spec.models[model].initial_auc:
        return _AucTest(loans, first, now, cells, None)
    details: dict[str, Value] = {"now": index(auc), "initial": index(first), "sample": loans.phrase}
    defaults = grades(study, model).graded(loans.known).rarer_outcomes
    trial = Trial(_FALLEN, defaults, family, doubt=in_sample_doubt(study), screening=is_span, details=details)
    metric, per_auc = f"{prefix}initial_gini_fall", ratio(1, abs(first - 0.5))
    lost = normal_estimate(first - auc, error).scaled(per_auc)
    narrowing, doubt = _narrowing_since(study, model, loans)
    if narrowing > _NEGLIGIBLE_NARROWING and 0.5 < auc < first:
        measure(metric, lost, Unit.PERCENT)
        gini = widened(normal_estimate(2 * auc - 1, 2 * error), narrowing)
        metric, lost = f"like_for_like_{metric}", gini.transformed(lambda gini: (first - (1 + gini) / 2) * per_auc)
        trial = replace(trial, concern=_FALLEN_BEYOND_SELECTION, doubt=trial.doubt or doubt)
    fall = measure(metric, lost, Unit.PERCENT, trial=as_history(trial, recent) if recent else trial)
    return _AucTest(loans, first, now, cells, fall)


def _narrowing_since(study: Study, model: str, loans: Sample) -> tuple[float, Message | None]:
    """By what factor these loans are selected more narrowly than the earliest ones, with a doubt if there are none."""
    later = loans if loans is study.reviewed else with_declined(study, loans)
    earliest = study.reference if study.reference is not study.reviewed else None
    if spans := latest_outcomes(study):
        earliest = earliest or outcomes_before(study, spans[0])
    before, after = (None, selection(study)) if earliest is None else selections_of(study, earliest, later)
    doubt = say("Only approved loans have an outcome, and it is not known whether that held for the initial AUC.")
    factors = [found.narrowing(model) if found else 1.0 for found in (before, after)]
    return factors[1] / factors[0], doubt if earliest is None else None


def _fault_in_words(model: str, tests: list[_AucTest]) -> Message | None:
    """A sentence on the model's gravest fall from a stated initial value, if any is past the limit."""
    faults: list[tuple[Figure, _AucTest]] = [(test.fall, test) for test in tests if test.fall and test.fall.flagged]
    if not faults:
        return None
    _, test = min(faults, key=lambda fault: worst_first(fault[:1]))
    assert test.fall
    wording = say("On {sample}, {model} has lost {fall} of its initial Gini: the AUC is {now}.")
    fault = wording.given(sample=test.loans.phrase, model=model, fall=test.fall, now=test.now)
    return sentences(fault, history_remark(test.fall))


def _grade_auc(study: Study, model: str, sample: Loans) -> tuple[float, float]:
    """The AUC of the model's grades, and its standard error."""
    scale = grades(study, model)
    loans = scale.graded(sample.known)
    return delong_auc(scale.ranking(loans), loans.outcome, loans.design)
