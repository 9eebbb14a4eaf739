"""Runs one check, and contains its failure."""

import logging
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from validator.declaration import Check, NotRunError
from validator.errors import InputError
from validator.language import Language
from validator.results import Block, CheckResult, Exhibit, Measure, Message, Rating, Table, say
from validator.study import Study

_log = logging.getLogger("validator")
_GRAVITY: list[Rating] = ["green", "inconclusive", "amber", "red"]


@dataclass(frozen=True)
class CheckRun:
    check: Check
    result: CheckResult
    measures: list[Measure] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    """All of them, with those that are meant for a front page."""
    left_out: bool = False


def execute(check: Check, study: Study, *, chosen: bool, required: bool) -> CheckRun:
    def result(**facts: Any) -> CheckResult:
        return CheckResult(id=check.id, title=check.title, method=check.method, required=required, **facts)

    def without_result(state: str, why: Message, key: str | None = None) -> CheckRun:
        reason = Language().text(why) + (f" The spec key {key} would enable it." if key else "")
        return CheckRun(check, result(state=state, reason=reason, explanation=why, enabled_by=key))

    if not chosen:
        return replace(without_result("not_run", say("It was left out of this run.")), left_out=True)
    try:
        study.stated.clear()
        blocks = check.run(study)
        measures = _distinct(_measures_in(blocks), check.id)
        shown = {measure.key for measure in measures}
        measures += _distinct({m.key: m for m in study.stated if m.key not in shown}.values(), check.id)
    except NotRunError as declined:
        return without_result("not_run", declined.reason, declined.key)
    except InputError:
        raise
    except Exception as error:
        _log.debug("%s crashed", check.id, exc_info=True)
        return without_result("failed", _crash_report(error))

    exhibits = [block for block in blocks if not isinstance(block, Measure)]
    rating = combined_rating(measures)
    doubts = (one.doubt for one in sorted(measures, key=lambda one: one.screening) if one.doubt)
    ran = result(
        state="ran",
        rating=rating,
        explanation=next(doubts) if rating == "inconclusive" else None,
        blocks=[block for block in exhibits if block.placement not in ("summary", "sign_off")],
    )
    return CheckRun(check, ran, measures, exhibits)


def combined_rating(measures: Iterable[Measure]) -> Rating | None:
    """The worst rating. A slice that is too small to judge counts only if nothing else could be judged."""
    rated = [(one.rating, one.screening) for one in measures if one.rating]
    telling = [rating for rating, screening in rated if not (screening and rating == "inconclusive")]
    return max(telling, key=_GRAVITY.index, default="inconclusive" if rated else None)


def _measures_in(blocks: Iterable[Block]) -> Iterator[Measure]:
    for block in blocks:
        if isinstance(block, Measure):
            yield block
        elif isinstance(block, Table):
            yield from (cell for row in block.rows for cell in row if isinstance(cell, Measure))


def _distinct(measures: Iterable[Measure], check_id: str) -> list[Measure]:
    by_key: dict[object, Measure] = {}
    for measure in measures:
        if by_key.setdefault(measure.key, measure) != measure:
            raise ValueError(f"two different measures are both called {measure.key}")
    return [measure.model_copy(update={"check": check_id}) for measure in by_key.values()]


def _crash_report(error: Exception) -> Message:
    # The error's own text may quote a row of the data, so the dossier names only its kind and place.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return say("It crashed with {error} at {place}.", error=type(error).__name__, place=place)
