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

_RECORD = Need(
    lambda study: any(model.development for model in study.spec.models.values()),
    say("No model comes with a development record."),
    "models.NAME.development",
    suits=lambda model: model.development is not None,
)
_KINDS = {
    "scorecard": say("Scorecard"),
    "modular": say("Modular rating"),
    "lightgbm": say("LightGBM"),
    "random_forest": say("Random forest"),
    "stack": say("Stack"),
}
_SPLITS = {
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


@check("development.record", say("How the models were built"), needs=[_RECORD])
def record(study: Study) -> Iterator[Block]:
    records = development_records(study)
    yield lead(sentences(*(_in_short(name, one) for name, one in list(records.items())[:4])))
    split = {(one.split, one.folds): _SPLITS[one.split].given(folds=count(one.folds)) for one in records.values()}
    origin = say("The figures in this chapter are the builder's own; the other chapters test the models afresh.")
    yield Text(message=sentences(*split.values(), origin))
    yield from _doubts(study, records)

    everything = dict(_with_members(records))
    yield _overview(everything)
    preparations = [one.preparation for one in records.values() if one.preparation]
    for at, preparation in enumerate(preparations):
        if preparation not in preparations[:at]:
            yield from funnel.preparation(preparation)
    for name, one in everything.items():
        yield Text(message=say("{model}: {kind}", model=name, kind=_KINDS[one.kind]), role="heading")
        yield from _model(name, one, name if name in records else None)


def _with_members(records: dict[str, DevelopmentRecord]) -> Iterator[tuple[str, DevelopmentRecord]]:
    for name, one in records.items():
        for member in one.stack.members if one.stack else ():
            if member.development:
                yield member.name, member.development
        yield name, one


def _in_short(name: str, one: DevelopmentRecord) -> Message:
    if one.stack:
        return say(
            "{model} stacks {members}.", model=name, members=first_few([part.name for part in one.stack.members])
        )
    if not one.funnel:
        return say("The record of {model} lists no selection of features.", model=name)
    return say_count(
        "{model} keeps {kept} of {count} candidate feature.",
        "{model} keeps {kept} of {count} candidate features.",
        one.funnel[0].entered,
        model=name,
        kept=count(one.funnel[-1].left),
    )


def _doubts(study: Study, records: dict[str, DevelopmentRecord]) -> Iterator[Text]:
    tuned = [name for name, one in records.items() if one.tuned_on and not one.tuned_within_train]
    if tuned and study.headline == "validation":
        yield caveat(
            say(
                "The validation sample guided the building of {models} and is also the sample under review, so the "
                "dossier's figures are optimistic. Add a test sample.",
                models=first_few(tuned),
            )
        )
    reference = study.reference.known
    rows = {name: one.fitted_on.rows for name, one in records.items()}
    for name, one in records.items():
        rows[name] += one.tuned_on.rows if one.tuned_on and one.forest and one.tuned_within_train else 0
    if strangers := [name for name in records if rows[name] != len(reference)]:
        yield caveat(
            say(
                "The record of {models} counts another number of training loans than this data holds, "
                "so its figures describe other data.",
                models=first_few(strangers),
            )
        )


def _overview(records: dict[str, DevelopmentRecord]) -> Table:
    samples = [sample for sample in SAMPLE_ORDER if any(sample in one.gini for one in records.values())]

    def line(name: str, one: DevelopmentRecord) -> list[Cell]:
        ginis = [None if (gini := one.gini.get(sample)) is None else index(gini) for sample in samples]
        return [name, _KINDS[one.kind], count(one.fitted_on.rows), count(one.fitted_on.defaults), *ginis]

    inner = [name for name, one in records.items() if one.tuned_within_train]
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
        rows=[line(name, one) for name, one in records.items()],
        note=note if inner else None,
    )


def _model(name: str, one: DevelopmentRecord, colour: str | None) -> Iterator[Block]:
    if one.funnel:
        yield from funnel.features(name, one.funnel)
    if one.scorecard:
        yield from scorecard.exhibits(name, one.scorecard, colour)
    if one.modular:
        yield from modules.modular(name, one.modular)
    if one.boosting:
        yield from learners.boosting(name, one.boosting)
    if one.forest:
        yield from learners.forest(name, one.forest)
    if one.stack:
        yield from modules.stack(name, one.stack)
    yield funnel.settings(name, one)
