"""Runs one check, and contains its failure."""

import inspect
import logging
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from validator.declaration import Check, NotRunError
from validator.errors import InputError
from validator.language import Language
from validator.results import FRONT_PAGES, Block, CheckResult, Exhibit, Measure, Message, Rating, Table, say
from validator.results.text import unfilled_placeholders
from validator.study import Study

_log = logging.getLogger("validator")
_MILDEST_FIRST: list[Rating] = ["green", "inconclusive", "amber", "red"]
"""The ratings in rising order of gravity."""


@dataclass(frozen=True)
class CheckRun:
    """What came of one check: its result for the dossier, and all that it stated and yielded."""

    check: Check
    result: CheckResult
    measures: list[Measure] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    """Its texts, tables and charts, with those that are meant for a front page."""
    left_out: bool = False
    """Whether the user chose to run other checks only."""


def execute(check: Check, study: Study, *, chosen: bool, required: bool) -> CheckRun:
    """Run the check if it is chosen. Any fault of the check's own makes it failed, and leaves the others alone."""

    def result(**facts: Any) -> CheckResult:
        return CheckResult(id=check.id, title=check.title, method=check.method, required=required, **facts)

    def without_result(state: str, why: Message, key: str | None = None) -> CheckRun:
        if unfilled := unfilled_placeholders(why):
            return without_result("failed", _unfilled_report(unfilled))
        reason = Language().text(why) + (f" The spec key {key} would enable it." if key else "")
        return CheckRun(check, result(state=state, reason=reason, explanation=why, enabled_by=key))

    if not chosen:
        return replace(without_result("not_run", say("It was left out of this run.")), left_out=True)
    try:
        study.stated.clear()
        blocks = check.blocks(study)
        measures = _measures(blocks, study.stated, check.id)
        exhibits = [block for block in blocks if not isinstance(block, Measure)]
        if unfilled := unfilled_placeholders([exhibits, [(measure.finding, measure.doubt) for measure in measures]]):
            return without_result("failed", _unfilled_report(unfilled))
        if strangers := _unknown_models(measures, study):
            return without_result("failed", say("It rates {names}, but the spec has no such model.", names=strangers))
        rating = combined_rating(measures)
        ran = result(
            state="ran",
            rating=rating,
            explanation=first_doubt(measures) if rating == "inconclusive" else None,
            blocks=[block for block in exhibits if block.placement not in FRONT_PAGES],
        )
    except NotRunError as declined:
        return without_result("not_run", declined.reason, declined.key)
    except InputError:
        raise
    except Exception as error:
        _log.debug("%s crashed", check.id, exc_info=True)
        return without_result("failed", _crash_report(error, check))
    return CheckRun(check, ran, measures, exhibits)


def combined_rating(measures: Iterable[Measure]) -> Rating | None:
    """The worst of the measures' ratings. A slice that is too small to judge counts only if nothing else could be."""
    rated = [(measure.rating, measure.screening) for measure in measures if measure.rating]
    telling = [rating for rating, screening in rated if not (screening and rating == "inconclusive")]
    return max(telling, key=_MILDEST_FIRST.index, default="inconclusive" if rated else None)


def first_doubt(measures: Iterable[Measure]) -> Message | None:
    """Why the first of these measures that is inconclusive is so. Small slices come last."""
    doubts = (measure.doubt for measure in sorted(measures, key=lambda measure: measure.screening))
    return next(filter(None, doubts), None)


def _measures(blocks: Iterable[Block], stated: Sequence[Measure], check_id: str) -> list[Measure]:
    """The check's measures: those that it yielded or tabled, in that order, and then any others that it stated."""
    by_key: dict[object, Measure] = {}
    for block in blocks:
        for cell in (cell for row in block.rows for cell in row) if isinstance(block, Table) else [block]:
            if isinstance(cell, Measure) and by_key.setdefault(cell.key, cell) != cell:
                raise ValueError(f"two different measures are both called {cell.key}")
    shown = set(by_key)
    for measure in stated:
        if measure.key not in shown:  # Of several statements under one name the gravest counts.
            by_key[measure.key] = max(by_key.get(measure.key, measure), measure, key=_gravity)
    return [measure.model_copy(update={"check": check_id}) for measure in by_key.values()]


def _gravity(measure: Measure) -> int:
    """A sort key that rises with how bad a measure's rating is; -1 if it has none."""
    return _MILDEST_FIRST.index(measure.rating) if measure.rating else -1


def _unfilled_report(placeholders: Sequence[str]) -> Message:
    """Why a check failed, when its wording has placeholders with no value."""
    return say("Its wording has no value for {placeholders}.", placeholders=[f"{{{name}}}" for name in placeholders])


def _unknown_models(measures: Iterable[Measure], study: Study) -> list[str]:
    """The names that ratings count against and that are no model's, so that a red would count against nobody."""
    blamed = ([measure.model] if measure.affects is None else measure.affects for measure in measures if measure.rating)
    return sorted({name for names in blamed for name in names if name} - set(study.models))


def _crash_report(error: Exception, check: Check) -> Message:
    """Why a check failed, when it raised an error."""
    # The error's own text may quote a row of the data, so the dossier names only its kind and place.
    frames = traceback.extract_tb(error.__traceback__)
    frame = (
        [frame for frame in frames if frame.filename == inspect.getfile(inspect.unwrap(check.function))] or frames
    )[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return say("It crashed with {error} at {place}.", error=type(error).__name__, place=place)
