"""The check of each feature's weight of evidence (WoE) and information value (IV)."""

from collections.abc import Iterator

from validator.binning.woe import WoeTable, models_using, woe_tables
from validator.checks.factors.reference import BOTH_CLASSES
from validator.checks.factors.sheets import name_of, points_by_sample, rate_chart, samples_shown, woe_sheet
from validator.checks.presenting import flagged_items, sentences
from validator.declaration import FEATURES, check
from validator.results import Axis, Block, Cell, Chart, Measure, Table, Unit, Value, count, first_few, index, lead, say
from validator.study import Concern, Study, Trial

_WEAK = Concern(
    limit="iv",
    title=say("A factor carries almost no information"),
    observation=say("{item} has an information value of {value}."),
    action=say("Drop the factor, or record why it is kept."),
)
"""The concern that a factor's information value is too low."""
_FEATURES_SHOWN = 12
_SHEETS_WITHOUT_FACTORS = 6
"""How many of the strongest features get a WoE table and chart in the appendix, if no model lists its factors."""
_MOST_SHEETS = 40
"""The most factors that get a WoE table and chart in the appendix."""


@check(
    "factors.information",
    say("Weight of evidence and information value"),
    needs=[FEATURES, BOTH_CLASSES],
    limits=["iv"],
)
def information(study: Study) -> Iterator[Block]:
    """Tests that each of the models' factors carries information, and shows every feature's WoE."""
    tables = woe_tables(study)
    factors = [table for table in tables if models_using(study, table)]
    ivs = [{sample: _iv_measure(study, table, sample) for sample in study.samples} for table in tables]
    on_reference = [by_sample[study.reference.name] for by_sample in ivs]
    strongest, weak = max(on_reference, key=lambda iv: iv.value or 0), flagged_items(on_reference)
    best = say(
        "The most informative feature is {name}, with an IV of {iv:full}.", name=strongest.item or "", iv=strongest
    )
    worst = say("Among the models' factors, almost nothing comes from {names}.", names=first_few(weak))
    yield lead(sentences(best, worst if weak else None))

    samples = samples_shown(study)
    rows: list[list[Cell]] = [
        [
            name_of(table),
            say("{names}", names=models) if (models := models_using(study, table)) else None,
            say("declared") if table.declared else say("proposed"),
            count((table.reference.rows > 0).sum()),
            *(by_sample[sample] for sample in samples),
            *(index(table.gini(sample)) for sample in samples),
        ]
        for table, by_sample in zip(tables, ivs, strict=True)
    ]
    columns: list[Value] = [say("Feature"), say("Factor of"), say("Bins"), say("Number of bins")]
    for heading in (say("IV, {sample}"), say("Gini, {sample}")):
        columns += [heading.given(sample=study.samples[sample].title) for sample in samples]
    if not factors:  # "Factor of" would be empty.
        del columns[1]
        for row in rows:
            del row[1]
    yield Table(
        title=say("Strength of each feature on its own"),
        columns=columns,
        rows=rows,
        shown=max(_FEATURES_SHOWN, min(len(factors), _MOST_SHEETS)),
        note=say("The models' factors come first, then the strongest other features.") if factors else None,
    )
    leading = tables[:_FEATURES_SHOWN]
    yield Chart(
        title=say("Information value of the leading features"),
        x=Axis(label=say("Information value"), unit=Unit.INDEX, span=(0, None)),
        y=Axis(categories=list(map(name_of, leading))),
        series=points_by_sample(
            study, lambda sample: [table.information(sample).distance.estimate for table in leading]
        ),
    )

    sheets = factors[:_MOST_SHEETS] or tables[:_SHEETS_WITHOUT_FACTORS]
    for first in range(0, len(sheets), 2):  # Two tables, then their two charts side by side.
        for exhibit in (woe_sheet, rate_chart):
            yield from (exhibit(study, table, "appendix") for table in sheets[first : first + 2])
    yield from (woe_sheet(study, table, "data") for table in tables[len(sheets) :])


def _iv_measure(study: Study, table: WoeTable, sample: str) -> Measure:
    """A feature's IV on one sample. It is rated only for a model's factor, on the reference."""
    estimate, models = table.information(sample).distance.estimate, models_using(study, table)
    rated = models and sample == study.reference.name
    trial = Trial(_WEAK, study.reference.rarer_outcomes, affects=models) if rated else None
    return study.measure("iv", estimate, Unit.INDEX, model=table.model, sample=sample, item=table.feature, trial=trial)
