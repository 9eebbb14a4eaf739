"""Runs the checks of a review and assembles their results. It knows no metric and no chapter by name."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date

from validator.engine import scope
from validator.engine.assessment import Assessment
from validator.engine.card import model_card
from validator.engine.execution import execute
from validator.engine.frameworks import cross_reference
from validator.engine.plan import ReviewKind, note_misfits, select
from validator.policy import Policy
from validator.portfolio import Portfolio
from validator.process import repeatable_sums
from validator.results import ChapterHeading, CheckResult, Exhibit, Results, Text, say
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers

__all__ = ["Assessment", "ReviewKind", "note_misfits", "run", "select"]


def run(
    review: ReviewKind, chosen: Collection[str], spec: Spec, portfolio: Portfolio, policy: Policy, workers: Workers
) -> Results:
    """Run the review's checks whose ids are `chosen`, list the rest as left out, and conclude."""
    study, runs, checks = review.choose_loans(Study.for_dossier(spec, portfolio, policy, workers)), [], review.checks
    with repeatable_sums():
        for check in checks:
            required = check.id in policy.rating.required and any(map(check.suits, spec.models.values()))
            runs.append(execute(check, study, chosen=check.id in chosen, required=required))
            workers.report("Checks", len(runs), len(checks))
    assessment = Assessment(study, policy, runs)
    summary, sign_off = review.conclude(assessment)
    return Results(
        title=spec.title or say("Validation of {models}", models=study.models),
        created=date.today(),
        synthetic=spec.data.synthetic,
        confidence=spec.confidence,
        currency=spec.economics.currency if spec.economics else None,
        control=scope.document_control(study),
        models=assessment.models,
        summary=summary,
        sign_off=sign_off,
        scope=[*scope.scope_section(study), *model_card(study)],
        chapters={
            chapter.id: ChapterHeading(title=chapter.title, optional=chapter.optional)
            for chapter in review.chapters
            if chapter.id in {check.chapter for check in checks}
        },
        checks=list(_each_caveat_once(run.result for run in runs)),
        metrics=assessment.measures,
        findings=assessment.findings,
        limits=list(scope.limits_section(policy, assessment.measures)),
        cross_reference=list(cross_reference(study, runs)),
        settings=scope.run_settings(spec),
    )


def _each_caveat_once(results: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """Keep a warning that holds for a whole chapter at the first of its checks only."""
    seen: list[tuple[str, Exhibit]] = []
    for result in results:
        blocks = [block for block in result.blocks if (result.chapter, block) not in seen]
        seen += [(result.chapter, block) for block in blocks if isinstance(block, Text) and block.role == "caveat"]
        yield result.model_copy(update={"blocks": blocks})
