"""What calibration allows for: the use of the PDs, and outcomes that give a biased picture of the default rate."""

from collections.abc import Iterator

from validator.checks.presenting import about_models, sentences
from validator.decisions.arms import is_tested_live
from validator.decisions.booked import booking_model
from validator.loans import Loans
from validator.performance.open_loans import open_loans_doubt
from validator.performance.periods import immaturity_doubt
from validator.performance.selection import BENT_BY_MODEL, selection, selection_among, selection_doubt
from validator.results import Measure, Message, Text, caveat, say, say_count
from validator.study import Study

_USES = {
    None: say(
        "The spec states no use, so the PDs are judged as for decisions: they should be neither too low nor too high "
        "in the period under review, with no allowance for the credit cycle."
    ),
    "decisions": say("The PDs are for decisions, so they should be neither too low nor too high."),
    "provisions": say(
        "The PDs are for provisions, so they should be unbiased in each period, with no allowance for the credit cycle."
    ),
    "capital": say(
        "The PDs are for capital, so they are taken as long-run averages: only PDs that are too low are faulted, and "
        "what a bad year could explain is amber at most."
    ),
}
"""How the PDs are judged under each `use`."""
RECALIBRATE = say(
    "Recalibrate on recent, mature outcomes before the PDs are used for pricing, provisions or a PD cut-off."
)
"""The usual action on PDs that miss."""
_FEWEST_LOANS = 10
"""The fewest loans on which even an exact test is rated. A handful is a stray or picked set, not a sample."""


def for_capital(study: Study) -> bool:
    """Whether the PDs are long-run averages for capital, so that their tests are one-sided and allow for the cycle."""
    return study.spec.use == "capital"


def use_in_words(study: Study) -> Message:
    """How the PDs are judged, and whether that was assumed."""
    return _USES[study.spec.use]


def handful_doubt(loans: Loans) -> Message | None:
    """Why even an exact test is not rated on these loans, if they are only a handful."""
    doubt = say_count("It rests on {count} loan.", "It rests on {count} loans.", len(loans))
    return doubt if len(loans) < _FEWEST_LOANS else None


def unfit_outcomes_doubt(study: Study, loans: Loans) -> Message | None:
    """Why no count of these loans' defaults can be rated: they are a handful, or many others are still open."""
    return handful_doubt(loans) or open_loans_doubt(study)


def own_curve_doubt(study: Study, *models: str) -> Message | None:
    """Why the shape of the PDs is no fault of those of the models that give only a score and a central tendency."""
    wording = say(
        "The PDs of {models} are drawn from the score by this tool's own curve, so only their level can be faulted. "
        "Supply PDs to have their shape tested."
    )
    return about_models(wording, [model for model in models if study.spec.models[model].central_tendency])


def selection_excuse(study: Study, model: str) -> Message | None:
    """Why the choice of the loans under review, and not the model, answers for PDs that look too high or bent.

    A rule that is none of the models' excuses nothing unless training was free of it: a model that was fitted on the
    loans that the lender books should be right for them.
    """
    if any(is_tested_live(study, name) for name in study.spec.challengers):
        return say("The loans of a live test were picked by several models, which bends the PDs of each.")
    if not (chosen := selection(study)):
        booker = booking_model(study)
        return BENT_BY_MODEL.given(model=booker) if booker and booker != model else None
    is_excused = chosen.model or (study.has_reference and not selection_among(study, study.reference))
    return selection_doubt(study, model) if is_excused else None


def overstating_doubt(study: Study, model: str) -> Message | None:
    """Why right PDs of this model could look too high: the outcomes are unripe, or another rule chose the loans."""
    return immaturity_doubt(study) or selection_excuse(study, model)


def advice(study: Study, action: Message = RECALIBRATE) -> Message:
    """The action on PDs that miss, unless the outcomes are too unripe to calibrate on."""
    if not immaturity_doubt(study):
        return action
    return say(
        "Hold a margin of conservatism, but do not recalibrate on these outcomes: they are probably immature, "
        "so the shortfall will grow."
    )


def with_hint_on_use(study: Study, action: Message) -> Message:
    """The action on PDs whose level misses, which may be no fault if their use was wrongly assumed."""
    hint = say('If they are long-run PDs for capital, state use = "capital" in the spec.')
    return sentences(action, None if study.spec.use else hint)


def bias_caveats(study: Study) -> Iterator[Text]:
    """Warnings of what the outcomes cannot show about the PDs."""
    if doubt := open_loans_doubt(study):
        yield caveat(sentences(doubt, say("Calibration is not rated on the closed loans.")))
    elif doubt := immaturity_doubt(study):
        consequence = say(
            "On them, PDs that look too high are no finding, none can pass, and no recalibration is advised."
        )
        yield caveat(sentences(doubt, consequence))
    elif bent := [model for model in study.models_with_pd if selection_excuse(study, model)]:
        wording = say(
            "Only approved loans have outcomes, and they were chosen on more than {models} can see. Right PDs look "
            "too high on such loans, so that is no finding unless it is far beyond what the choice explains."
        )
        yield caveat(wording.given(models=bent))


def withheld(measure: Measure, doubt: Message | None) -> Measure:
    """The measure, inconclusive in place of amber or red if there is a doubt that would explain it."""
    if doubt is None or measure.rating in (None, "green"):
        return measure
    return measure.model_copy(update={"rating": "inconclusive", "doubt": doubt, "finding": None})


def softened(measure: Measure, reason: Message | None) -> Measure:
    """The measure, amber at most if there is a reason, which its finding then gives."""
    if reason is None or measure.finding is None:
        return measure
    text = measure.finding.model_copy(update={"observation": sentences(measure.finding.observation, reason)})
    return measure.model_copy(update={"rating": "amber", "finding": text})


def unrated(measure: Measure) -> Measure:
    """The measure with no rating, where another one judges the same thing better."""
    nothing = dict.fromkeys(["rating", "doubt", "limit", "cause", "finding"])
    return measure.model_copy(update=nothing | {"edges": (), "screening": False})
