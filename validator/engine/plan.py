"""What is to be run: a kind of review, the bank's own checks, and the choice of some of them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from validator.declaration import Chapter, Check
from validator.engine.assessment import Assessment
from validator.errors import Problems, did_you_mean
from validator.policy import Policy
from validator.portfolio import OutcomeKind
from validator.results import TOPICS_OUTSIDE_CHAPTERS, SignOff, Summary
from validator.results.text import unfilled_placeholders
from validator.study import Study


@dataclass(frozen=True)
class ReviewKind:
    """A kind of review: its chapters, which loans it compares with which, and how it concludes."""

    chapters: Sequence[Chapter]
    conclude: Callable[[Assessment], tuple[Summary, SignOff | None]]
    """The function that draws the summary, and any sign-off page, from the finished checks."""
    choose_loans: Callable[[Study], Study] = lambda study: study
    """The function from the study of the portfolio's own samples to that of the pair under review."""
    outcome: OutcomeKind = "default"
    """The kind of outcome that the models predict. Checks that do not understand it are left out."""

    @property
    def checks(self) -> list[Check]:
        """The chapters' checks that understand this kind of outcome, in the order of the dossier."""
        return [check for chapter in self.chapters for check in chapter.checks if self.outcome in check.outcomes]

    def with_checks(self, own_checks: Iterable[Check]) -> "ReviewKind":
        """The review with more checks, each at the end of its chapter. New chapters come last."""
        chapters = {chapter.id: chapter for chapter in self.chapters}
        built_in = set(chapters)
        for check in own_checks:
            name = check.chapter
            chapter = chapters.get(name) or Chapter(name, name.replace("_", " ").capitalize(), [])
            title = chapter.title if name in built_in else check.chapter_title or chapter.title
            chapters[name] = replace(chapter, title=title, checks=[*chapter.checks, check])
        return replace(self, chapters=list(chapters.values()))


def select(checks: Sequence[Check], only: Collection[str] | None, problems: Problems) -> set[str]:
    """The ids of the checks that `only`, a list of chapters and ids, stands for; all of them if it is None."""
    uses = Counter(check.id for check in checks)
    problems.add(*(f"Two checks have the id '{name}'. Give yours another." for name in uses if uses[name] > 1))
    if only is None:
        return set(uses)
    names = {check.id: {check.id.lower(), check.chapter.lower()} for check in checks}
    known, wanted = sorted(set[str]().union(*names.values())), {name.lower() for name in only}
    for name in sorted(wanted - set(known)):
        hint = did_you_mean(name, known) or " `validator checks` lists them."
        problems.add(f"There is no chapter or check called '{name}'.{hint}")
    if not wanted:
        problems.add("The list of chapters or checks to run is empty. `validator checks` lists them.")
    return {check_id for check_id in names if wanted & names[check_id]}


def note_misfits(checks: Sequence[Check], policy: Policy, problems: Problems) -> None:
    """Note each check that is badly declared, and each place where the checks and the policy do not fit."""
    ids = [check.id for check in checks]
    for name in policy.rating.required:
        if name not in ids:
            problems.add(f"The policy requires the check '{name}', which does not exist.{did_you_mean(name, ids)}")
    for check in checks:
        if not re.fullmatch(r"\w[\w -]*\..+", check.id) or check.chapter in TOPICS_OUTSIDE_CHAPTERS:
            others = " or ".join(TOPICS_OUTSIDE_CHAPTERS)
            problems.add(f"The id '{check.id}' should be chapter.name, with any chapter but {others}.")
        for placeholder in unfilled_placeholders([check.title, check.chapter_title]):
            problems.add(f"A title of the check '{check.id}' has no value for {{{placeholder}}}.")
        for limit in sorted(set(check.limits) - set(policy.limits)):
            problems.add(f"The check '{check.id}' needs [limits.{limit}] in the policy.")
