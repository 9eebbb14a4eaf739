from collections.abc import Iterator

from validator.binning.woe import WoeTable, models_using, woe_tables
from validator.checks.factors.sheets import BOTH_CLASSES, name_of, rate_chart, woe_sheet
from validator.checks.presenting import flagged_items, interval_series, sentences
from validator.declaration import FEATURES, check
from validator.results import (
    SAMPLE_TITLES,
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Table,
    Unit,
    count,
    first_few,
    index,
    lead,
    say,
)
from validator.study import Concern, Study, Trial

_WEAK = Concern(
    limit="iv",
    title=say("A factor carries almost no information"),
    observation=say("{item} has an information value of {value}."),
    action=say("Drop the factor, or record why it is kept."),
)
_SHOWN = 12
_SHEETS_WITHOUT_FACTORS = 6
_MOST_SHEETS = 40


@check(
    "factors.information",
    say("Weight of evidence and information value"),
    needs=[FEATURES, BOTH_CLASSES],
    limits=["iv"],
)
def information(study: Study) -> Iterator[Block]:
    tables = woe_tables(study)
    factors = [table for table in tables if models_using(study, table)]
    samples = list(dict.fromkeys([study.reference.name, study.headline]))
    values = [{sample: _iv(study, table, sample) for sample in study.samples} for table in tables]
    yield from (measure for by_sample in values for measure in by_sample.values())

    strongest = max((one[study.reference.name] for one in values), key=lambda one: one.value or 0)
    weak = flagged_items(one[study.reference.name] for one in values)
    yield lead(
        sentences(
            say(
                "The most informative feature is {name}, with an IV of {iv:full}.",
                name=strongest.item or "",
                iv=strongest,
            ),
            say("Among the models' factors, almost nothing comes from {names}.", names=first_few(weak))
            if weak
            else None,
        )
    )
    shown = max(_SHOWN, min(len(factors), _MOST_SHEETS))
    rows: list[list[Cell]] = [
        [
            name_of(table),
            say("{names}", names=models) if (models := models_using(study, table)) else None,
            say("declared") if table.declared else say("proposed"),
            count(int((table.reference.rows > 0).sum())),
            *(by_sample[sample] for sample in samples),
            *(index(table.gini(sample)) for sample in samples),
        ]
        for table, by_sample in zip(tables, values, strict=True)
    ]
    columns = [
        say("Feature"),
        say("Factor of"),
        say("Bins"),
        say("Number of bins"),
        *(say("IV, {sample}", sample=SAMPLE_TITLES[sample]) for sample in samples),
        *(say("Gini, {sample}", sample=SAMPLE_TITLES[sample]) for sample in samples),
    ]
    kept = [position for position in range(len(columns)) if factors or position != 1]
    yield Table(
        title=say("Strength of each feature on its own"),
        columns=[columns[position] for position in kept],
        rows=[[row[position] for position in kept] for row in rows],
        shown=shown,
        note=say("The models' factors come first, then the strongest other features.") if factors else None,
    )
    yield _chart(study, tables[:_SHOWN], samples)

    sheets = factors[:_MOST_SHEETS] or tables[:_SHEETS_WITHOUT_FACTORS]
    for first in range(0, len(sheets), 2):
        yield from (woe_sheet(study, table, "appendix") for table in sheets[first : first + 2])
        yield from (rate_chart(study, table, "appendix") for table in sheets[first : first + 2])
    yield from (woe_sheet(study, table, "data") for table in tables[len(sheets) :])


def _iv(study: Study, table: WoeTable, sample: str) -> Measure:
    estimate, models = table.information(sample).distance.estimate, models_using(study, table)
    rated = models and sample == study.reference.name
    trial = Trial(_WEAK, study.samples[sample].rarer_outcomes, affects=models) if rated else None
    return study.measure("iv", estimate, Unit.INDEX, model=table.model, sample=sample, item=table.feature, trial=trial)


def _chart(study: Study, tables: list[WoeTable], samples: list[str]) -> Chart:
    return Chart(
        title=say("Information value of the leading features"),
        x=Axis(label=say("Information value"), unit=Unit.INDEX, span=(0, None)),
        y=Axis(categories=[name_of(table) for table in tables]),
        series=[
            interval_series(
                study,
                "points",
                range(len(tables)),
                (table.information(sample).distance.estimate for table in tables),
                label=SAMPLE_TITLES[sample],
                sample=sample,
                horizontal=True,
            )
            for sample in samples
        ],
    )
