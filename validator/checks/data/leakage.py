"""The check that no feature gives the outcome away."""

from collections.abc import Iterator

from validator.checks.presenting import worst_first
from validator.declaration import FEATURES, NotRunError, check
from validator.profiling.leaks import leak_screen, leaking_features
from validator.results import Block, Table, conclusion, count, first_few, lead, say
from validator.study import Study

_FEATURES_SHOWN = 5


@check("data.leakage", say("Leakage of the outcome"), needs=[FEATURES], limits=["leakage", "certain_defaults"])
def leakage(study: Study) -> Iterator[Block]:
    """Tests whether any single feature predicts default too well to have been known in advance."""
    screens = leak_screen(study)
    if not screens:
        raise NotRunError(say("The data does not hold both defaults and good loans."), "data.target")
    ranked = sorted(screens, key=lambda name: worst_first([screens[name].raw_gini, screens[name].certain_defaults]))
    leaks = sorted(leaking_features(study), key=ranked.index)
    if leaks:
        verdict = say(
            "The outcome can be all but read off {features}, which points to a leak.", features=first_few(leaks)
        )
        yield conclusion(verdict, "caveat")
    else:
        verdict = say(
            "The strongest single feature of {all} is {name}, with a Gini of {gini:full}.",
            all=count(len(screens)),
            name=ranked[0],
            gini=screens[ranked[0]].raw_gini,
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
        rows=[[name, *screens[name]] for name in ranked],
        shown=max(_FEATURES_SHOWN, min(len(leaks), 4 * _FEATURES_SHOWN)),
    )
