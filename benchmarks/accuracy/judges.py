"""Ways to read what a dossier concluded, and to hold it against what a situation asks."""

import re
from collections.abc import Callable

from benchmarks.accuracy.ordinary import OrdinaryLender
from benchmarks.accuracy.situation import Judge, Judgement
from validator.language import Language
from validator.results import Finding, Results, Text


def names(finding: Finding, item: str) -> bool:
    """Whether one of the finding's items holds this word."""
    return not item or any(re.search(rf"\b{re.escape(item)}\b", named) for named in finding.items)


def labels(findings: list[Finding]) -> tuple[str, ...]:
    """Each finding's gravity, check and limit, as a remark."""
    return tuple(dict.fromkeys(f"{found.rating} `{found.check}/{found.limit}`" for found in findings))


def front_page(results: Results) -> str:
    """The summary's words: its headline, its paragraphs and the titles of its findings, a line for each."""
    paragraphs = (text.message for text in results.summary.conclusion)
    titles = (finding.title for finding in results.main_findings)
    return "\n".join(map(Language().text, [results.summary.headline, *paragraphs, *titles]))


def worst_is(rating: str, item: str = "") -> Judge:
    """The gravest finding that names the item has this rating."""

    def judge(results: Results, _: OrdinaryLender) -> Judgement:
        found = [finding for finding in results.findings if names(finding, item)]
        worst = [finding for finding in found if finding.rating == "red"] or found
        return Judgement(bool(worst) and worst[0].rating == rating, labels(worst))

    return judge


def no_finding(raised: Callable[[Finding], bool] = lambda _: True) -> Judge:
    """No finding is of this kind."""

    def judge(results: Results, _: OrdinaryLender) -> Judgement:
        found = list(filter(raised, results.findings))
        return Judgement(not found, labels(found))

    return judge


def holds_that(holds: Callable[[Results], bool], otherwise: str) -> Judge:
    """The results meet a condition, or else get this remark."""
    return lambda results, _: Judgement(True) if holds(results) else Judgement(False, (otherwise,))


def all_of(*judges: Judge) -> Judge:
    """Each of the judges is satisfied."""

    def judge(results: Results, lender: OrdinaryLender) -> Judgement:
        each = [part(results, lender) for part in judges]
        return Judgement(all(part.met for part in each), tuple(remark for part in each for remark in part.remarks))

    return judge


def on_front_page(words: str) -> Judge:
    """The summary holds these words."""
    return holds_that(lambda results: words in front_page(results), "not on the front page")


def states(metric: str) -> Judge:
    """The results hold this metric."""
    return holds_that(lambda results: any(found.metric == metric for found in results.metrics), f"no `{metric}`")


def prose(blocks: list) -> str:
    """The paragraphs among these blocks."""
    return " ".join(Language().text(block.message) for block in blocks if isinstance(block, Text))


NO_RED = no_finding(lambda finding: finding.rating == "red")
"""Nothing is red."""
INCONCLUSIVE = all_of(NO_RED, holds_that(lambda results: results.models[0].incomplete, "not called incomplete"))
"""Nothing is red, and the validation is not complete."""
