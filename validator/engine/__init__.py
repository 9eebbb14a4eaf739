"""Runs the checks that it is handed and assembles their results."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date

from threadpoolctl import threadpool_limits

from validator.declaration import Check
from validator.engine import scope
from validator.engine.assessment import assess, findings
from validator.engine.card import model_card
from validator.engine.execution import execute
from validator.engine.frameworks import cross_reference
from validator.engine.sign_off import sign_off
from validator.engine.summary import summarise
from validator.errors import Problems, suggestion
from validator.policy import Policy
from validator.portfolio import Portfolio
from validator.results import CHAPTERS, CheckResult, Exhibit, Results, Text, say
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers


def select(checks: Sequence[Check], only: Collection[str] | None, problems: Problems) -> set[str]:
    """The ids that `only`, a list of chapters and ids, stands for."""
    ids = {check.id for check in checks}
    if only is None:
        return ids
    known, wanted = sorted(ids | set(map(_chapter, ids))), {name.lower() for name in only}
    for name in sorted(wanted - set(known)):
        hint = suggestion(name, known) or " `validator checks` lists them."
        problems.add(f"There is no chapter or check called '{name}'.{hint}")
    if not wanted:
        problems.add("The list of chapters or checks to run is empty. `validator checks` lists them.")
    return {one for one in ids if wanted & {one, _chapter(one)}}


def run(
    checks: Sequence[Check], chosen: Collection[str], spec: Spec, portfolio: Portfolio, policy: Policy, workers: Workers
) -> Results:
    _refuse_misfits(checks, policy)
    study = Study(spec, portfolio, policy, workers)
    outcomes = []
    # Our own threads use the cores, and a threaded BLAS would make sums depend on how many there are.
    # Libraries change the warning filters from our threads, which can leave them changed.
    with threadpool_limits(1), warnings.catch_warnings():
        for check in sorted(checks, key=lambda one: list(CHAPTERS).index(_chapter(one.id))):
            required = check.id in policy.rating.required and any(map(check.suits, spec.models.values()))
            outcomes.append(execute(check, study, chosen=check.id in chosen, required=required))
            workers.report("Checks", len(outcomes), len(checks))
    measures = [measure for outcome in outcomes for measure in outcome.measures]
    found = findings(study, policy, outcomes)
    models = [assess(study, policy, outcomes, name) for name in study.models]
    proposal = sign_off(study, policy, outcomes, found)
    return Results(
        title=spec.title or say("Validation of {models}", models=study.models),
        created=date.today(),
        synthetic=spec.data.synthetic,
        confidence=spec.confidence,
        currency=spec.economics.currency if spec.economics else None,
        control=scope.control(study),
        models=models,
        summary=summarise(outcomes, models, proposal),
        sign_off=proposal,
        scope=[*scope.scope(study), *model_card(study)],
        checks=list(_each_caveat_once(outcome.result for outcome in outcomes)),
        metrics=measures,
        findings=found,
        limits=list(scope.limits(policy, measures)),
        cross_reference=list(cross_reference(study, outcomes)),
        manifest=scope.manifest(study),
    )


def _each_caveat_once(results: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """A warning that holds for a whole chapter is printed at the first of its checks only."""
    seen: list[tuple[str, Exhibit]] = []
    for result in results:
        blocks = [block for block in result.blocks if (result.chapter, block) not in seen]
        seen += [(result.chapter, block) for block in blocks if isinstance(block, Text) and block.role == "caveat"]
        yield result.model_copy(update={"blocks": blocks})


def _chapter(check_id: str) -> str:
    return check_id.partition(".")[0]


def _refuse_misfits(checks: Sequence[Check], policy: Policy) -> None:
    problems, ids = Problems(), [check.id for check in checks]
    for name in policy.rating.required:
        if name not in ids:
            problems.add(f"The policy requires the check '{name}', which does not exist.{suggestion(name, ids)}")
    for check in checks:
        if _chapter(check.id) not in CHAPTERS:
            problems.add(f"The id '{check.id}' should be chapter.name, with one of: {', '.join(CHAPTERS)}.")
        for limit in set(check.limits) - set(policy.limits):
            problems.add(f"The check '{check.id}' needs [limits.{limit}] in the policy.")
    problems.raise_if_any()
