from collections.abc import Iterator

from validator.checks.presenting import worst_first
from validator.declaration import FEATURES, NotRunError, check
from validator.profiling.leaks import leak_screen, leaking_features
from validator.results import Block, Table, conclusion, count, first_few, lead, say
from validator.study import Study

_SHOWN = 5


@check("data.leakage", say("Leakage of the outcome"), needs=[FEATURES], limits=["leakage", "certain_defaults"])
def leakage(study: Study) -> Iterator[Block]:
    found = leak_screen(study)
    if not found:
        raise NotRunError(say("The data does not hold both defaults and good loans."), "data.target")
    ranked = sorted(found, key=lambda name: worst_first([found[name].of_values, found[name].certain_defaults]))
    leaks = sorted(leaking_features(study), key=ranked.index)
    if leaks:
        verdict = say(
            "The outcome can be all but read off {features}, which points to a leak.", features=first_few(leaks)
        )
        yield conclusion(verdict, "caveat")
    else:
        verdict = say(
            "The strongest single feature of {all} is {name}, with a Gini of {gini:full}.",
            all=count(len(found)),
            name=ranked[0],
            gini=found[ranked[0]].of_values,
        )
    yield lead(verdict)
    yield Table(
        title=say("The strongest single features, all samples together"),
        columns=[
            say("Feature"),
            say("Gini of its values"),
            say("Gini of being missing"),
            say("Defaults marked for certain"),
        ],
        rows=[[name, found[name].of_values, found[name].of_gaps, found[name].certain_defaults] for name in ranked],
        shown=max(_SHOWN, min(len(leaks), 4 * _SHOWN)),
    )
