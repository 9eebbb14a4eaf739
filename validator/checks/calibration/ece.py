from collections.abc import Iterator

from validator.checks.presenting import interval_series, sentences
from validator.declaration import OUTCOMES, PD, check
from validator.performance.models import Calibration, calibration, in_sample_doubt
from validator.performance.periods import immaturity
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    caveat,
    conclusion,
    lead,
    percent,
    say,
)
from validator.stats.arrays import divide
from validator.stats.estimate import centred_estimate, percentile_estimate
from validator.study import Concern, Study, Trial

_OBSERVED = say(
    "On {sample}, {model} has a mean PD of {pd} against a default rate of {rate}. "
    "Beyond noise, its PDs are off by {value:full} of that rate."
)
_MISCALIBRATED = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs do not match the default rates"),
    observation=_OBSERVED,
    action=say(
        "Recalibrate on recent, mature outcomes before the PDs are used for pricing, provisions or a PD cut-off."
    ),
)
_TOO_EARLY_TO_TELL = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs lie above default rates that are probably immature"),
    observation=_OBSERVED,
    action=say("Do not recalibrate: the outcomes are probably immature. Test again when they have had time to emerge."),
)
_REBALANCED = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs are far too high, even in training"),
    observation=_OBSERVED,
    action=say(
        "A model that overshoots its own training sample was usually fitted with class weights or on undersampled good "
        "loans. Correct its PDs for that, or declare the sampling weights as data.weight."
    ),
)
_PERHAPS_REBALANCED = Concern(
    limit="ece",
    cause="miscalibration",
    title=say("The PDs are far too high"),
    observation=_OBSERVED,
    action=say(
        "Find out whether the model was fitted with class weights or on undersampled good loans, which inflates PDs. "
        "Correct for that, or else recalibrate on recent, mature outcomes."
    ),
)
_FAR_ABOVE = 1.3


@check("calibration.ece", say("Calibration error"), needs=[PD, OUTCOMES], limits=["ece"])
def ece(study: Study) -> Iterator[Block]:
    samples = [sample for sample in study.samples if calibration(study, sample)]
    headline = calibration(study, study.headline)
    rows = [
        _errors(study, model, sample, calibration(study, sample)[model]) for model in headline for sample in samples
    ]
    excess = {model: _excess(study, model, study.headline, headline[model]) for model in headline}

    verdict = _verdict(study, headline, excess)
    yield lead(verdict)
    yield conclusion(verdict)
    if doubt := immaturity(study):
        yield caveat(sentences(doubt, say("The PDs then look too high, and no recalibration is advised.")))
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
        rows=rows,
        groups=1,
        note=say("The noise level is the ECE that a perfect model would show, on average, on a sample of this size."),
    )
    yield from (_diagram(study, model, found) for model, found in headline.items())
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
        rows=[
            _scores(study, model, sample, calibration(study, sample)[model]) for model in headline for sample in samples
        ],
        groups=1,
        note=say("The Brier score is about miscalibration less resolution plus uncertainty. Lower is better."),
    )


def _concern(study: Study, model: str, found: Calibration) -> Concern:
    def far_above(one: Calibration) -> bool:
        return bool(one.mean_pd[0] > _FAR_ABOVE * one.default_rate[0])

    train = calibration(study, "train").get(model) if "train" in study.samples else None
    if train and far_above(train) and far_above(found):
        return _REBALANCED
    if found.mean_pd[0] > found.default_rate[0] and immaturity(study):
        return _TOO_EARLY_TO_TELL
    return _PERHAPS_REBALANCED if far_above(found) and not train else _MISCALIBRATED


def _excess(study: Study, model: str, sample: str, found: Calibration) -> Measure:
    trial = None
    if sample == study.headline:
        details = {"pd": percent(found.mean_pd[0]), "rate": percent(found.default_rate[0])}
        doubt = in_sample_doubt(study) or immaturity(study)
        trial = Trial(_concern(study, model, found), study.samples[sample].defaults, doubt=doubt, details=details)
    return study.measure("ece_excess", found.excess, Unit.PERCENT, model=model, sample=sample, trial=trial)


def _errors(study: Study, model: str, sample: str, found: Calibration) -> list[Cell]:
    observed_over_expected = percentile_estimate(divide(found.default_rate, found.mean_pd))
    return [
        model,
        SAMPLE_TITLES[sample],
        study.measure("mean_pd", found.mean_pd[0], Unit.PERCENT, model=model, sample=sample),
        percent(found.default_rate[0]),
        study.measure("observed_over_expected", observed_over_expected, Unit.NUMBER, model=model, sample=sample),
        study.measure("ece", centred_estimate(found.ece).clipped(0, 1), Unit.FINE, model=model, sample=sample),
        study.measure("ece_noise", found.bins.noise_level, Unit.FINE, model=model, sample=sample),
        _excess(study, model, sample, found),
    ]


def _scores(study: Study, model: str, sample: str, found: Calibration) -> list[Cell]:
    return [
        model,
        SAMPLE_TITLES[sample],
        study.measure("brier", percentile_estimate(found.brier), Unit.FINE, model=model, sample=sample),
        *(study.figure(part, Unit.FINE) for part in found.bins.brier_parts()),
        study.measure("log_loss", percentile_estimate(found.log_loss), Unit.FINE, model=model, sample=sample),
    ]


def _verdict(study: Study, headline: dict[str, Calibration], excess: dict[str, Measure]) -> Message:
    first = say(
        "Against a default rate of {rate} on {sample}, the mean PD is {means}.",
        rate=percent(next(iter(headline.values())).default_rate[0]),
        sample=study.reviewed.phrase,
        means=[
            say("{value} for {model}", value=percent(found.mean_pd[0]), model=model)
            for model, found in headline.items()
        ],
    )
    groups = [
        (say("The PDs of {models} miss the observed rates by more than the policy allows."), ("amber", "red")),
        (say("The PDs of {models} match the observed rates within the policy's limit."), ("green",)),
        (say("Whether the PDs of {models} are right cannot be told from this sample."), ("inconclusive",)),
    ]
    return sentences(
        first,
        *(
            wording.given(models=models)
            for wording, ratings in groups
            if (models := [model for model, one in excess.items() if one.rating in ratings])
        ),
    )


def _diagram(study: Study, model: str, found: Calibration) -> Chart:
    bins = found.bins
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
