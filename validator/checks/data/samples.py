"""The size, period and default rate of each sample."""

from collections.abc import Iterator

from validator.checks.data.outcomes_end import outcomes_end
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.development import development_records
from validator.people import FEWEST_PEOPLE
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Text,
    Unit,
    caveat,
    conclusion,
    count,
    exact,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.proportions import group_rates
from validator.study import Concern, Study, Trial

_DOMINANT_WEIGHT = Concern(
    limit="dominant_weight",
    title=say("A few weights outweigh all the other loans"),
    observation=say("In {sample}, the largest weight in {item} is {weight}: one loan carries {share} of the total."),
    action=say("Correct or cap the weights, and repeat the validation. Until then its figures describe a few loans."),
)
"""The concern that a few rows carry nearly all of a sample's weight."""


@check("data.samples", say("Size of the samples"), limits=["dominant_weight", "overdue_outcomes"])
def samples(study: Study) -> Iterator[Block]:
    """Counts each sample's rows and defaults, and says which sample the conclusions rest on."""
    calendar, unknown = study.portfolio.calendar, len(study.everyone) - len(study.everyone.known)
    rows: list[list[Cell]] = []
    for name, sample in study.populations.items():
        known, row = sample.known, [sample.title]
        if calendar:
            periods = calendar.codes[sample.rows]
            row.append(say("{low} to {high}", low=calendar.labels[periods.min()], high=calendar.labels[periods.max()]))
        row.append(study.measure("rows", len(sample), Unit.COUNT, sample=name))
        if unknown:
            row.append(count(len(sample) - len(known)))
        defaults = study.measure("defaults", sample.defaults, Unit.COUNT, sample=name)
        rate = study.measure(
            "default_rate", group_rates(known.outcome, known.design).estimate(), Unit.PERCENT, sample=name
        )
        rows.append([*row, defaults, rate])
        if name == study.headline:
            basis = say(
                "Conclusions rest on {sample}: {rows} with {defaults}, a default rate of {rate:full}.",
                sample=sample.phrase,
                rows=say_count("{count} row", "{count} rows", len(sample)),
                defaults=say_count("{count} default", "{count} defaults", study.reviewed.defaults),
                rate=rate,
            )

    no_outcome = say_count(
        "{count} row in the data has no outcome; it counts as neither good nor bad.",
        "{count} rows in the data have no outcome; they count as neither good nor bad.",
        unknown,
    )
    heavy = [measure.finding.observation for measure in _dominant_weights(study) if measure.finding]
    yield lead(sentences(basis, no_outcome if unknown else None, *heavy))
    if heavy:
        yield conclusion(sentences(heavy[-1], say("Nothing can be concluded from figures so weighted.")), "caveat")
    if study.headline == "all" and study.models:
        warning = _no_holdout_warning(study)
        yield from _everywhere(warning)
    if study.everyone.are_few or study.portfolio.people.fewest < FEWEST_PEOPLE:
        warning = say("This dossier shows figures of fewer than {fewest} people. Treat it as personal data.")
        yield from _everywhere(warning.given(fewest=count(max(FEWEST_PEOPLE, study.evidence_rules.min_people))))
    if fallback := study.lost_holdout or _fallback_warning(study):
        yield from _everywhere(fallback)
    if ending := outcomes_end(study):
        yield from _everywhere(ending)
    yield Table(
        title=say("Rows and defaults in each sample"),
        columns=[
            say("Sample"),
            *([say("Period")] if calendar else []),
            say("Rows"),
            *([say("No outcome")] if unknown else []),
            say("Defaults"),
            say("Default rate"),
        ],
        rows=rows,
    )


def _everywhere(warning: Message) -> list[Text]:
    """A warning for the check's own section, the summary and the sign-off page."""
    return [caveat(warning), conclusion(warning, "caveat"), Text(message=warning, role="caveat", placement="sign_off")]


def _dominant_weights(study: Study) -> Iterator[Measure]:
    """A measure for each sample that a few heavy rows dominate."""
    for name, sample in study.populations.items():
        if loans := next((loans for loans in (sample, sample.known) if loans.design.is_dominated), None):
            largest = loans.weight.max()
            details = {"weight": exact(float(f"{largest:.3g}")), "share": percent(largest / loans.weight.sum())}
            trial = Trial(_DOMINANT_WEIGHT, details=details)
            yield study.measure("dominant_weight", 1, Unit.COUNT, sample=name, item=study.spec.data.weight, trial=trial)


def _fallback_warning(study: Study) -> Message | None:
    """The warning that the latest holdout has no outcomes, so that the conclusions rest on an earlier sample."""
    latest = list(study.populations.values())[-1]
    if latest.name == study.headline or not study.models:
        return None
    immature, calendar = study.portfolio.immature, study.portfolio.calendar
    wording = (
        say("The loans in {later} are too young to have outcomes, so the conclusions rest on {sample}.")
        if immature and calendar and calendar.codes[latest.rows].min() >= immature.first_period
        else say("No loan in {later} has an outcome, so the conclusions rest on {sample}.")
    )
    fallback = wording.given(later=latest.phrase, sample=study.reviewed.phrase)
    if study.headline != "validation":
        return fallback
    return sentences(fallback, say("If factors or settings were chosen on it, its figures are too good."))


def _no_holdout_warning(study: Study) -> Message:
    """The warning that there is no holdout, so the figures are out of fold or may be in-sample."""
    records = development_records(study)
    if all(name in records and records[name].split == "folds" for name in study.models):
        return say("There is no holdout. Each loan is scored out of fold, by a model that was not fitted on it.")
    return say(
        "The data is not divided into samples. If a model was fitted on these same loans, "
        "its figures here are in-sample and too good."
    )
