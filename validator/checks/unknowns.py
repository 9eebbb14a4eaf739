"""What the checks of money say of the rows that have no outcome."""

from collections.abc import Iterator

from validator.decisions.declines import has_declines, outcomes_stop
from validator.decisions.inference import reject_inference
from validator.results import Message, Text, caveat, percent, say
from validator.study import Study


def unknown_caveat(study: Study) -> Iterator[Text]:
    """A warning, if any row has no outcome, on how such rows count in a check's figures."""
    if reject_inference(study):
        yield caveat(
            say(
                "These figures are estimates wherever they take in declined applicants, "
                "who are assumed to default like approved ones with the same scores."
            )
        )
    elif study.reviewed.known is not study.reviewed:
        yield caveat(say("These figures cover only the loans with an outcome."))


def stop_in_words(study: Study) -> Message | None:
    """A sentence on the approval rate at which outcomes stop, if applicants were declined."""
    wording = say("Outcomes stop at an approval rate of about {rate}, so nothing is said of looser rules.")
    return wording.given(rate=percent(outcomes_stop(study))) if has_declines(study) else None
