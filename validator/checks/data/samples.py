"""The size, period and default rate of each sample."""

from collections.abc import Iterator

from validator.checks.presenting import sentences
from validator.declaration import check
from validator.development import development_records
from validator.results import Block, Cell, Message, Table, Unit, caveat, conclusion, count, lead, say, say_count
from validator.stats.proportions import group_rates
from validator.study import Study


@check("data.samples", say("Size of the samples"))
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
    yield lead(sentences(basis, no_outcome if unknown else None))
    if study.headline == "all" and study.models:
        warning = _no_holdout_warning(study)
        yield from (caveat(warning), conclusion(warning, "caveat"))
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


def _no_holdout_warning(study: Study) -> Message:
    """The warning that there is no holdout, so the figures are out of fold or may be in-sample."""
    records = development_records(study)
    if all(name in records and records[name].split == "folds" for name in study.models):
        return say("There is no holdout. Each loan is scored out of fold, by a model that was not fitted on it.")
    return say(
        "The data is not divided into samples. If a model was fitted on these same loans, "
        "its figures here are in-sample and too good."
    )
