"""The level of the PDs, the expected calibration error (ECE), the Brier score and the reliability diagram."""

from collections.abc import Iterator
from functools import partial

from validator.checks.calibration.allowances import bias_caveats, for_capital, use_in_words
from validator.checks.calibration.verdict import PdVerdict, pd_verdict, verdict_in_words
from validator.checks.presenting import per_model, sentences
from validator.checks.reliability import perfect_calibration, reliability_points
from validator.declaration import OUTCOMES, PD, check
from validator.loans import Sample
from validator.performance.models import Calibration, calibration
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Table,
    Text,
    Unit,
    conclusion,
    lead,
    percent,
    say,
)
from validator.stats.calibration import Reliability
from validator.study import Study


@check(
    "calibration.ece",
    say("Calibration error"),
    needs=[PD, OUTCOMES],
    limits=["defaults_over_pd", "exposure_over_pd", "pd_over_defaults", "ece", "local_misses"],
)
def ece(study: Study) -> Iterator[Block]:
    """Test whether the PDs match the default rates, in their level and bin by bin, beyond what noise explains."""
    reviewed = calibration(study, study.headline)
    results = [
        (model, sample, calibration(study, name)[model])
        for model in reviewed
        for name, sample in study.samples.items()
        if len(sample.known)
    ]
    verdicts = {model: pd_verdict(study, model) for model in reviewed}
    excess = {model: verdict.excess for model, verdict in verdicts.items()}
    yield from (measure for verdict in verdicts.values() for measure in verdict.measures)

    in_words = verdict_in_words(study)
    yield lead(sentences(_means_in_words(study, reviewed), in_words))
    is_later_arm = study.is_arm and study.origin and study.origin.spec.champion not in study.models
    assumed = say("No use is stated, so the PDs are judged as for decisions, not capital.")
    yield conclusion(sentences(in_words, None if study.spec.use or is_later_arm else assumed))
    yield Text(message=use_in_words(study))
    yield from bias_caveats(study)
    yield _level_table(study, verdicts)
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


def _level_table(study: Study, verdicts: dict[str, PdVerdict]) -> Table:
    """Each model's level, with the margin of prudence for capital, and otherwise the error that it leaves."""
    rows: list[list[Cell]]
    if for_capital(study):
        columns = [say("P-value, with the cycle"), say("Margin of prudence")]
        rows = [[model, of.level.of_all_loans, of.level.cycle_p, of.margin] for model, of in verdicts.items()]
        note = say("The margin is the share by which the PDs exceed the defaults. A good year widens it.")
    else:
        columns = [say("PDs over defaults"), say("Excess ECE at the right level")]
        rows = [[model, of.level.of_all_loans, of.level.too_high, of.shape] for model, of in verdicts.items()]
        note = say("The ECE at the right level is what would be left if one factor put the mean PD right.")
    if any(of.level.with_immature for of in verdicts.values()):
        columns.append(say("Defaults over PDs, mature cohorts"))
        mature = (of.level.too_low if of.level.with_immature else None for of in verdicts.values())
        rows = [[*row, cell] for row, cell in zip(rows, mature, strict=True)]
    if any(of.by_amount for of in verdicts.values()):
        columns.append(say("Defaults over PDs, by amount"))
        rows = [[*row, of.by_amount] for row, of in zip(rows, verdicts.values(), strict=True)]
    return Table(
        title=study.reviewed.caption(say("The level of the PDs")),
        columns=[say("Model"), say("Defaults over PDs"), *columns],
        rows=rows,
        note=note,
    )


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


def _means_in_words(study: Study, reviewed: dict[str, Calibration]) -> Message:
    """A sentence on each model's mean PD."""
    return say(
        "Against a default rate of {rate} on {sample}, the mean PD is {means}.",
        rate=percent(reviewed[study.models_with_pd[0]].default_rate.estimate),
        sample=study.reviewed.phrase,
        means=per_model({model: percent(reviewed[model].mean_pd.estimate) for model in reviewed}),
    )


def _reliability_diagram(study: Study, model: str, bins: Reliability) -> Chart:
    points = reliability_points(study, model, study.reviewed.known, bins)
    return Chart(
        title=study.reviewed.caption(say("Reliability of {model}", model=model)),
        x=Axis(label=say("Mean PD in the bin"), unit=Unit.PERCENT, span=(0, None)),
        y=Axis(label=say("Default rate"), unit=Unit.PERCENT, span=(0, None)),
        series=[points, perfect_calibration([points])],
        width="half",
    )
