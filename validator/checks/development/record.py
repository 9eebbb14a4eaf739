"""The check that sets out how each model was built, from its development record."""

from collections.abc import Iterator

from validator.checks.development import funnel, learners, modules, scorecard
from validator.checks.presenting import sentences
from validator.declaration import Need, check
from validator.development import DevelopmentRecord, development_records
from validator.results import (
    SAMPLE_TITLES,
    Block,
    Cell,
    Message,
    Table,
    Text,
    caveat,
    count,
    first_few,
    index,
    lead,
    say,
    say_count,
)
from validator.spec import SAMPLE_ORDER
from validator.study import Study

_DEVELOPMENT_RECORD = Need(
    development_records,
    say("No model comes with a development record."),
    "models.NAME.development",
    suits=lambda model: model.development is not None,
)
"""The need for a model that comes with a development record."""
_MODELS_IN_THE_LEAD = 4
"""How many models the check's opening paragraph sums up."""
_KIND_TITLES = {
    "scorecard": say("Scorecard"),
    "modular": say("Modular rating"),
    "lightgbm": say("LightGBM"),
    "random_forest": say("Random forest"),
    "stack": say("Stack"),
}
"""What the dossier calls each kind of model."""
_SPLIT_WORDINGS = {
    "given": say("The data came with its samples."),
    "random": say("The loans were divided into samples at random."),
    "stratified": say("The loans were divided into samples at random within strata."),
    "group": say("Whole groups of loans were assigned to samples at random."),
    "out_of_time": say("The latest loans were held out, and the earlier ones divided at random."),
    "folds": say(
        "Each of {folds} folds was scored by models built afresh on the other folds. The Ginis here are out of fold; "
        "the rest of the record describes the saved models, which were built on all the loans."
    ),
}
"""A sentence for each way of dividing the loans into samples."""


@check("development.record", say("How the models were built"), needs=[_DEVELOPMENT_RECORD])
def record(study: Study) -> Iterator[Block]:
    """Set out each model's development record. Nothing is rated."""
    records = development_records(study)
    yield lead(sentences(*(_summary(name, records[name]) for name in list(records)[:_MODELS_IN_THE_LEAD])))
    split = {
        (record.split, record.folds): _SPLIT_WORDINGS[record.split].given(folds=count(record.folds))
        for record in records.values()
    }
    origin = say("The figures in this chapter are the builder's own; the other chapters test the models afresh.")
    yield Text(message=sentences(*split.values(), origin))
    yield from _caveats(study, records)

    everything = dict(_with_members(records))
    yield _overview_table(everything)
    preparations = [record.preparation for record in records.values() if record.preparation]
    for position, preparation in enumerate(preparations):
        if preparation not in preparations[:position]:
            yield from funnel.preparation_exhibits(preparation)
    for name, record in everything.items():
        yield from _model_exhibits(name, record, name if name in records else None)


def _with_members(records: dict[str, DevelopmentRecord]) -> Iterator[tuple[str, DevelopmentRecord]]:
    """The development records by name, with those of a stack's member models before the stack's own."""
    for name, record in records.items():
        for member in record.stack.members if record.stack else ():
            if member.development:
                yield member.name, member.development
        yield name, record


def _summary(name: str, record: DevelopmentRecord) -> Message:
    """One sentence on how the model was built."""
    if record.stack:
        return say(
            "{model} stacks {members}.", model=name, members=first_few([member.name for member in record.stack.members])
        )
    if not record.funnel:
        return say("The record of {model} lists no selection of features.", model=name)
    return say_count(
        "{model} keeps {kept} of {count} candidate feature.",
        "{model} keeps {kept} of {count} candidate features.",
        record.funnel[0].entered,
        model=name,
        kept=count(record.funnel[-1].left),
    )


def _caveats(study: Study, records: dict[str, DevelopmentRecord]) -> Iterator[Text]:
    """Warnings where the sample under review guided a model, or a record describes other data."""
    tuned = [name for name, record in records.items() if record.tuned_on and not record.tuned_within_train]
    if tuned and study.headline == "validation":
        yield caveat(
            say(
                "The validation sample guided the building of {models} and is also the sample under review, so the "
                "dossier's figures are optimistic. Add a test sample.",
                models=first_few(tuned),
            )
        )
    if mismatched := [name for name, record in records.items() if record.training_rows != len(study.reference.known)]:
        yield caveat(
            say(
                "The record of {models} counts another number of training loans than this data holds, "
                "so its figures describe other data.",
                models=first_few(mismatched),
            )
        )


def _overview_table(records: dict[str, DevelopmentRecord]) -> Table:
    """A table of each model's kind, the size of its training sample and its Gini on each sample."""
    samples = [sample for sample in SAMPLE_ORDER if any(sample in record.gini for record in records.values())]

    rows: list[list[Cell]] = []
    for name, record in records.items():
        ginis = [None if (gini := record.gini.get(sample)) is None else index(gini) for sample in samples]
        rows.append(
            [name, _KIND_TITLES[record.kind], count(record.fitted_on.rows), count(record.fitted_on.defaults), *ginis]
        )
    inner = [name for name, record in records.items() if record.tuned_within_train]
    note = say(
        "For {models}, validation means a part of the training loans that was set aside.", models=first_few(inner)
    )
    return Table(
        title=say("The models, and their Gini on each sample"),
        columns=[
            say("Model"),
            say("Kind"),
            say("Fitted on"),
            say("Defaults"),
            *map(SAMPLE_TITLES.__getitem__, samples),
        ],
        rows=rows,
        note=note if inner else None,
    )


def _model_exhibits(name: str, record: DevelopmentRecord, colour: str | None) -> Iterator[Block]:
    """One model's heading, texts, tables and charts, from each part that its development record has."""
    yield Text(message=say("{model}: {kind}", model=name, kind=_KIND_TITLES[record.kind]), role="heading")
    if record.funnel:
        yield from funnel.funnel_exhibits(name, record.funnel)
    if record.scorecard:
        yield from scorecard.scorecard_exhibits(name, record.scorecard, colour)
    if record.modular:
        yield from modules.modular_exhibits(name, record.modular)
    if record.boosting:
        yield from learners.boosting_exhibits(name, record.boosting)
    if record.forest:
        yield from learners.forest_exhibits(name, record.forest)
    if record.stack:
        yield from modules.stack_exhibits(name, record.stack)
    yield funnel.settings_table(name, record)
