"""Running a check on each arm of a live test, where the arms' loans cannot be taken together."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps

import numpy as np

from validator.decisions.arms import in_arm, is_tested_live
from validator.declaration import Check
from validator.results import Block, Text, caveat, say
from validator.study import Study, shared
from validator.study.declining import NotRunError


@shared
def arm_studies(study: Study) -> list[Study]:
    """A study of each challenger that was tested live, on its own arm, after one of the others on the rest.

    There are none without a live test, or if an arm is too small to show.
    """
    loans, tested = study.reviewed, [name for name in study.spec.challengers if is_tested_live(study, name)]
    arms = {name: in_arm(study, name, loans) for name in tested}
    parts = (
        [([model for model in study.models if model not in tested], ~np.any(list(arms.values()), axis=0))]
        if tested
        else []
    )
    studies = []
    for models, rows in (*parts, *(([name], rows) for name, rows in arms.items())):
        title, phrase = (
            wording.given(model=models[0]) for wording in (say("Arm of {model}"), say("the arm of {model}"))
        )
        arm = loans.where(rows).named(f"{study.headline}, arm {models[0]}", title, phrase)
        try:
            studies.append(study.on(arm, study.reference if study.has_reference else None, models=models))
        except NotRunError:
            return []
    return studies


def by_arm(check: Check, *, unless: Callable[[Study], bool] = lambda _: False, concludes: bool = False) -> Check:
    """The check, made to judge each model of a live test on its own arm.

    Args:
        check: A check that judges each model by itself.
        unless: Whether the arms may be taken together after all.
        concludes: Whether what it says of each arm goes to the front pages too.
    """

    @wraps(check.function)
    def on_each_arm(study: Study) -> Iterator[Block]:
        if study.portfolio.arm is None or unless(study) or not arm_studies(study):
            yield from check.function(study)
            return
        yield caveat(say("Each model is judged on its own arm of the live test, as each picked its own loans."))
        said: list[Block] = []
        for arm in arm_studies(study):
            if all(need.met(arm) for need in check.needs):
                blocks = check.blocks(arm) if concludes else _own_section(check, arm)
                said += [block for block in blocks if not (isinstance(block, Text) and block in said)]
        yield from said

    return replace(check, function=on_each_arm)


def _own_section(check: Check, arm: Study) -> list[Block]:
    """What a check yields on one arm, or else why it cannot be run there."""
    try:
        return check.run(arm)
    except NotRunError as declined:
        return [caveat(declined.reason)]
