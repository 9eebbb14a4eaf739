"""The expected calibration error (ECE), the Brier score and the reliability diagram."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from validator.checks.presenting import about_models, caveat_if_immature, interval_series, per_model, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.loans import Sample
from validator.performance.models import Calibration, calibration, outcome_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    conclusion,
    lead,
    percent,
    say,
)
from validator.stats.calibration import Reliability
from validator.study import Concern, Study, Trial

_MISCALIBRATED = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs do not match the default rates"),
    observation=say(
        "On {sample}, {model} has a mean PD of {pd} against a default rate of {rate}. "
        "Beyond noise, its PDs are off by {value:full} of that rate."
    ),
    action=say(
        "Recalibrate on recent, mature outcomes before the PDs are used for pricing, provisions or a PD cut-off."
    ),
)
"""The concern that the PDs do not match the default rates."""
_TOO_EARLY_TO_TELL = replace(
    _MISCALIBRATED,
    title=say("The PDs lie above default rates that are probably immature"),
    action=say("Do not recalibrate: the outcomes are probably immature. Test again when they have had time to emerge."),
)
"""The concern that the PDs lie above default rates that are probably immature."""
_REBALANCED = replace(
    _MISCALIBRATED,
    title=say("The PDs are far too high, even in training"),
    action=say(
        "A model that overshoots its own training sample was usually fitted with class weights or on undersampled good "
        "loans. Correct its PDs for that, or declare the sampling weights as data.weight."
    ),
)
"""The concern that the PDs are far too high even in training, as after class weights or undersampling."""
_PERHAPS_REBALANCED = replace(
    _MISCALIBRATED,
    title=say("The PDs are far too high"),
    action=say(
        "Find out whether the model was fitted with class weights or on undersampled good loans, which inflates PDs. "
        "Correct for that, or else recalibrate on recent, mature outcomes."
    ),
)
"""The concern that the PDs are far too high, with no training sample to show whether classes were rebalanced."""
_FAR_TOO_HIGH_RATIO = 1.3
"""The mean PD over the default rate beyond which a finding suggests that the classes were rebalanced."""


@check("calibration.ece", say("Calibration error"), needs=[PD, OUTCOMES], limits=["ece"])
def ece(study: Study) -> Iterator[Block]:
    """Test whether the PDs match the default rates, bin by bin, beyond what noise explains."""
    reviewed = calibration(study, study.headline)
    results = [
        (model, sample, calibration(study, name)[model])
        for model in reviewed
        for name, sample in study.samples.items()
        if len(sample.known)
    ]
    excess = {model: _rated_excess(study, model, reviewed[model]) for model in reviewed}

    verdict = _result_in_words(study, reviewed, excess)
    yield lead(verdict)
    yield conclusion(verdict)
    yield from caveat_if_immature(study, say("The PDs then look too high, and no recalibration is advised."))
    yield Table(
        title=say("PD against default rate, and the expected calibration error (ECE)"),
        columns=[
            say("Model"),
            say("Sample"),
            say("Mean PD"),
            say("Default rate"),
            say("Observed over expected"),
            say("ECE"),
            say("Noise level"),
            say("Excess, over the default rate"),
        ],
        rows=[_error_row(study, *result, excess) for result in results],
        groups=1,
        note=say("The noise level is the ECE that a perfect model would show, on average, on a sample of this size."),
    )
    yield from (_reliability_diagram(study, model, reviewed[model].bins) for model in reviewed)
    yield Table(
        title=say("Brier score, its parts, and log loss"),
        columns=[
            say("Model"),
            say("Sample"),
            say("Brier score"),
            say("Miscalibration"),
            say("Resolution"),
            say("Uncertainty"),
            say("Log loss"),
        ],
        rows=[_brier_row(study, *result) for result in results],
        groups=1,
        note=say("The Brier score is about miscalibration less resolution plus uncertainty. Lower is better."),
    )


def _far_too_high(result: Calibration) -> bool:
    """Whether the mean PD is so far above the default rate as to suggest that the classes were rebalanced."""
    return result.mean_pd.estimate > _FAR_TOO_HIGH_RATIO * result.default_rate.estimate


def _rated_excess(study: Study, model: str, result: Calibration) -> Measure:
    """The ECE beyond noise on the sample under review, rated with the finding that names its likeliest cause."""
    mean_pd, rate = result.mean_pd.estimate, result.default_rate.estimate
    training = calibration(study, study.reference.name).get(model) if study.reference.in_sample else None
    if training and _far_too_high(training) and _far_too_high(result):
        concern = _REBALANCED
    elif mean_pd > rate and immaturity_doubt(study):
        concern = _TOO_EARLY_TO_TELL
    else:
        concern = _PERHAPS_REBALANCED if _far_too_high(result) and not training else _MISCALIBRATED
    details = {"pd": percent(mean_pd), "rate": percent(rate)}
    trial = Trial(concern, study.reviewed.defaults, doubt=outcome_doubt(study), details=details)
    return study.measure("ece_excess", result.excess, Unit.PERCENT, model=model, sample=study.headline, trial=trial)


def _error_row(study: Study, model: str, sample: Sample, result: Calibration, rated: dict[str, Measure]) -> list[Cell]:
    """The table's row for one model and sample: mean PD against default rate, and the ECE."""
    measure = partial(study.measure, model=model, sample=sample.name)
    return [
        model,
        sample.title,
        measure("mean_pd", result.mean_pd.estimate, Unit.PERCENT),
        percent(result.default_rate.estimate),
        measure("observed_over_expected", (result.default_rate / result.mean_pd).with_interval(), Unit.NUMBER),
        measure("ece", result.ece.with_centred_interval().clipped(0, 1), Unit.FINE),
        measure("ece_noise", result.bins.noise_level, Unit.FINE),
        rated[model] if sample is study.reviewed else measure("ece_excess", result.excess, Unit.PERCENT),
    ]


def _brier_row(study: Study, model: str, sample: Sample, result: Calibration) -> list[Cell]:
    """The table's row for one model and sample: the Brier score, its parts and the log loss."""
    measure = partial(study.measure, unit=Unit.FINE, model=model, sample=sample.name)
    return [
        model,
        sample.title,
        measure("brier", result.brier.with_interval()),
        *(study.figure(part, Unit.FINE) for part in result.bins.brier_parts()),
        measure("log_loss", result.log_loss.with_interval()),
    ]


def _result_in_words(study: Study, reviewed: dict[str, Calibration], excess: dict[str, Measure]) -> Message:
    """Sentences on each model's mean PD, and on whether its PDs match the default rates."""
    first = say(
        "Against a default rate of {rate} on {sample}, the mean PD is {means}.",
        rate=percent(reviewed[study.models_with_pd[0]].default_rate.estimate),
        sample=study.reviewed.phrase,
        means=per_model({model: percent(reviewed[model].mean_pd.estimate) for model in reviewed}),
    )

    def rated(*ratings: str) -> list[str]:
        return [model for model in excess if excess[model].rating in ratings]

    return sentences(
        first,
        about_models(
            say("The PDs of {models} miss the observed rates by more than the policy allows."), rated("amber", "red")
        ),
        about_models(say("The PDs of {models} match the observed rates within the policy's limit."), rated("green")),
        about_models(
            say("Whether the PDs of {models} are right cannot be told from this sample."), rated("inconclusive")
        ),
    )


def _reliability_diagram(study: Study, model: str, bins: Reliability) -> Chart:
    points = interval_series(
        study, "points", bins.mean_pd, map(bins.observed.estimate, range(len(bins.mean_pd))), model=model
    )
    top = float(max(bins.mean_pd.max(), bins.observed.rate.max()))
    return Chart(
        title=study.reviewed.caption(say("Reliability of {model}", model=model)),
        x=Axis(label=say("Mean PD in the bin"), unit=Unit.PERCENT, span=(0, None)),
        y=Axis(label=say("Default rate"), unit=Unit.PERCENT, span=(0, None)),
        series=[points, Series(style="guide", x=[0, top], y=[0, top], label=say("Perfect calibration"))],
        width="half",
    )
