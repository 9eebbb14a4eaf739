from collections.abc import Iterator

from validator.checks.presenting import sentences
from validator.declaration import check
from validator.development import development_records
from validator.loans import Loans
from validator.results import (
    SAMPLE_TITLES,
    Block,
    Cell,
    Message,
    Table,
    Unit,
    caveat,
    conclusion,
    count,
    lead,
    say,
    say_count,
)
from validator.stats.proportions import group_rates
from validator.study import Study


@check("data.samples", say("Size of the samples"))
def samples(study: Study) -> Iterator[Block]:
    unknown = len(study.everyone) - len(study.everyone.known)
    rows: list[list[Cell]] = []
    figures = {}
    for name, loans in study.populations.items():
        known = loans.known
        size = study.measure("rows", len(loans), Unit.COUNT, sample=name)
        defaults = study.measure("defaults", loans.defaults, Unit.COUNT, sample=name)
        rate = study.measure(
            "default_rate", group_rates(known.outcome, known.design).estimate(), Unit.PERCENT, sample=name
        )
        span = [_span(loans)] if study.portfolio.calendar else []
        open_rows = [count(len(loans) - len(known))] if unknown else []
        rows.append([SAMPLE_TITLES[name], *span, size, *open_rows, defaults, rate])
        figures[name] = rate

    yield lead(
        sentences(
            say(
                "Conclusions rest on {sample}: {rows} with {defaults}, a default rate of {rate:full}.",
                sample=study.reviewed.phrase,
                rows=say_count("{count} row", "{count} rows", len(study.populations[study.headline])),
                defaults=say_count("{count} default", "{count} defaults", study.reviewed.defaults),
                rate=figures[study.headline],
            ),
            say_count(
                "{count} row in the data has no outcome; it counts as neither good nor bad.",
                "{count} rows in the data have no outcome; they count as neither good nor bad.",
                unknown,
            )
            if unknown
            else None,
        )
    )
    if study.headline == "all":
        yield caveat(_no_holdout(study))
        yield conclusion(_no_holdout(study), "caveat")
    yield Table(
        title=say("Rows and defaults in each sample"),
        columns=[
            say("Sample"),
            *([say("Period")] if study.portfolio.calendar else []),
            say("Rows"),
            *([say("No outcome")] if unknown else []),
            say("Defaults"),
            say("Default rate"),
        ],
        rows=rows,
    )


def _span(loans: Loans) -> Message:
    calendar = loans.portfolio.calendar
    assert calendar
    codes = calendar.codes[loans.rows]
    return say("{low} to {high}", low=calendar.labels[codes.min()], high=calendar.labels[codes.max()])


def _no_holdout(study: Study) -> Message:
    records = development_records(study)
    if all(name in records and records[name].split == "folds" for name in study.models):
        return say("There is no holdout. Each loan is scored out of fold, by a model that was not fitted on it.")
    return say(
        "The data is not divided into samples. If a model was fitted on these same loans, "
        "its figures here are in-sample and too good."
    )
