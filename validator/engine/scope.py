"""What was validated, on what data and by what rules: the parts of the dossier that no check yields."""

import platform
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from validator.policy import Policy, built_in_policy
from validator.results import (
    LEVEL_WORDS,
    Cell,
    Exhibit,
    Measure,
    Message,
    Table,
    Text,
    Value,
    caveat,
    count,
    exact,
    first_few,
    percent,
    say,
    say_count,
)
from validator.results.provenance import RunSettings
from validator.spec import Model, Rule, Spec
from validator.stats.bootstrap import LOTS
from validator.study import Study

_LIBRARIES = [
    "credit-validator",
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "duckdb",
    "lightgbm",
    "statsmodels",
    "optbinning",
    "scikit-learn",
]
"""The packages whose versions a dossier records."""


def document_control(study: Study) -> list[tuple[Message, Value]]:
    """The cover's facts about the data."""
    portfolio = study.portfolio
    rows = say_count("{count} row", "{count} rows", portfolio.rows)
    facts: list[tuple[Message, Value]] = [
        (say("Data"), say("{file}, {rows}", file=portfolio.source, rows=rows) if portfolio.source else rows)
    ]
    if calendar := portfolio.calendar:
        facts.append((say("Period covered"), say("{low} to {high}", low=calendar.labels[0], high=calendar.labels[-1])))
    facts.append((say("Sample under review"), study.reviewed.title))
    return facts


def scope_section(study: Study) -> Iterator[Exhibit]:
    """The section on which models were tested, on what data, and what the intervals mean."""
    spec, portfolio = study.spec, study.portfolio
    yield Text(
        message=say_count(
            "This dossier tests {count} model on {rows} rows of data. Its conclusions rest on {sample}.",
            "This dossier tests {count} models on the same {rows} rows of data. Its conclusions rest on {sample}.",
            len(study.models),
            rows=count(portfolio.rows),
            sample=study.reviewed.phrase,
        )
    )
    if spec.data.description:
        yield Text(message=say("About the data: {description}", description=spec.data.description))
    if excluded := sum(step.rows for step in portfolio.exclusions):
        yield Text(message=say_count("{count} more row is excluded.", "{count} more rows are excluded.", excluded))
    if (last := list(study.samples.values())[-1]) is not study.reviewed:
        yield caveat(
            say(
                "No outcome is known or mature in {sample}, so it is used for stability only.",
                sample=last.phrase,
            )
        )
    yield from (Text(message=note) for note in portfolio.notes)
    yield Table(
        title=say("The models"),
        columns=[say("Model"), say("Role"), say("Output"), say("Features"), say("Deployed rule")],
        rows=[
            [
                name,
                say("Champion") if name == spec.champion else say("Challenger"),
                _output_in_words(spec.models[name]),
                count(len(factors)) if (factors := study.features_of(name)) else say("not listed"),
                _rule_in_words(spec.rule_of(name)),
            ]
            for name in study.models
        ],
    )
    yield Table(
        title=say("How the data's columns are used"), columns=[say("Use"), say("Columns")], rows=_column_roles(study)
    )
    yield Text(
        message=say(
            "Intervals are at {confidence}%. Those of the ranking, calibration and profit figures come from "
            "{replicates} bootstrap resamples that all models share, so differences between models are paired. "
            "The models and each loan's decision stay fixed: an interval shows the luck of the sample, "
            "not of the models' training or of the economy.",
            confidence=exact(spec.confidence * 100),
            replicates=count(spec.replicates),
        )
    )
    if any(loans.known.design.units > LOTS for loans in study.samples.values()):
        wording = say(
            "In a sample of more than {groups} borrowers, they are dealt at random into that many groups, and each "
            "group is resampled whole. Every loan takes part."
        )
        yield Text(message=wording.given(groups=count(LOTS)))
    if portfolio.people.fewest > 1 and not study.everyone.are_few:
        wording = say("No figure of fewer than {fewest} people is shown: such a group is pooled, or left blank.")
        yield Text(message=wording.given(fewest=count(portfolio.people.fewest)))
    if portfolio.weight is not None:
        yield Text(message=say("Rates and money are weighted; counts of rows and defaults are not."))
    if portfolio.borrower is not None:
        yield Text(message=say("The rows of one borrower count as one piece of evidence in every interval and test."))


def _output_in_words(model: Model) -> Message:
    """What a model gives, a score or a PD, and where that comes from, in words."""
    if not model.has_score:
        return say("PD in {column}", column=model.pd) if model.pd else say("PD computed from the model")
    wording = (
        say("Score in {column}, higher is safer")
        if model.higher_is == "safer"
        else say("Score in {column}, higher is riskier")
    )
    score = wording.given(column=model.score or say("the scorecard's points"))
    if model.central_tendency:
        return say("{score}; PD scaled to a mean of {mean}", score=score, mean=percent(model.central_tendency))
    if model.computes_pd and not model.pd:
        return say("{score}; PD computed from the model", score=score)
    return say("{score}; PD in {column}", score=score, column=model.pd) if model.pd else score


def _rule_in_words(rule: Rule | None) -> Message:
    """A model's approval rule, with its further steps, in words."""
    if rule is None:
        return say("not stated")
    review = rule.review and rule.review.cutoff
    steps = [
        rule.cutoffs and say("other cut-offs by {column}", column=rule.segment or ""),
        review
        and say(
            "review up to {cutoff}",
            cutoff=exact(review) if rule.pd is None else say("{digits}%", digits=exact(review * 100)),
        ),
        rule.hard_declines and say_count("{count} hard decline", "{count} hard declines", len(rule.hard_declines)),
    ]
    further = [step for step in steps if isinstance(step, Message)]
    return say("{rule}, with {steps}", rule=_cut_in_words(rule), steps=further) if further else _cut_in_words(rule)


def _cut_in_words(rule: Rule) -> Message:
    """Whom a rule approves on the model's output, in words."""
    if rule.rate is not None:
        return say("Approve the best {rate}%", rate=exact(rule.rate * 100))
    if rule.pd is not None:
        return say("Approve at a PD of {pd}% or less", pd=exact(rule.pd * 100))
    if rule.score is not None:
        return say("Approve at a score of {score} or safer", score=exact(rule.score))
    if rule.column is not None:
        return say("As recorded in {column}", column=rule.column)
    return say("Approve where the expected profit is positive")


def _column_roles(study: Study) -> list[list[Cell]]:
    """The rows of the table that says which of the data's columns is the outcome, the date and so on."""
    data = study.spec.data
    roles: list[tuple[Message, Sequence[str | None]]] = [
        (say("Outcome"), [data.target]),
        (say("Loan id"), [data.id]),
        (say("Borrower"), [data.borrower]),
        (say("Date"), [data.date or data.period]),
        (say("Sample"), [data.sample]),
        (say("Sampling weight"), [data.weight]),
        (say("Amount"), [data.amount]),
        (say("Term in months"), [data.term_months]),
        (say("Arm of the live test"), [data.arm]),
        (say("Segments"), data.segments),
        (say("Features"), study.portfolio.features),
    ]
    named = [(role, [name for name in names if name]) for role, names in roles]
    rows: list[list[Cell]] = [[role, say("{names}", names=first_few(names, 20))] for role, names in named if names]
    rows += [[say("Derived column {name}", name=name), sql] for name, sql in data.derived.items()]
    hard_declines = ((place[-1], sql) for place, sql in study.spec.sql.items() if place[0] != "data")
    return rows + [[say("Hard decline: {name}", name=name), sql] for name, sql in dict.fromkeys(hard_declines)]


def limits_section(policy: Policy, measures: Sequence[Measure]) -> Iterator[Exhibit]:
    """The appendix on how ratings are given, with each limit that was applied."""
    rule, levels = policy.rating, policy.levels
    yield Text(
        message=say(
            "A figure is red when it is past the red limit and its one-sided {red}% bound is outside the green zone. "
            "It is amber when it is past the amber limit and its {amber}% interval is outside the green zone. "
            "It is green when it is in the green zone and that interval does not reach the red one. "
            "A profit, or a gain in profit, is green only when its whole interval is in the green zone. "
            "Anything else is inconclusive, as is a figure that is undefined. "
            "On fewer than {least} defaults nothing is green, and only an exact test gives amber or red. "
            "A test of the PDs is amber as soon as it rejects and the miss is past the amber limit. "
            "A symptom, such as an input that moved, is amber at most unless it is shown to reach the model's output. "
            "Where many features, periods or segments are tried at once, the bounds for amber and red are widened "
            "by Bonferroni's rule; the intervals and p-values printed are not.",
            red=exact(rule.red_confidence * 100),
            amber=exact(rule.amber_confidence * 100),
            least=count(rule.min_defaults),
        )
    )
    yield Text(
        message=say(
            "A model's overall level follows its worst finding. Amber: {amber}. Red: {red}. "
            "Red for leakage or an invalid sample: {severe}. "
            "It is also called incomplete when a check crashed or was left out, "
            "or a required check did not run or is inconclusive.",
            **{name: LEVEL_WORDS[level] for name, level in levels},
        )
    )
    applied = {measure.limit for measure in measures}
    yield Table(
        title=say("The limits applied"),
        columns=[say("Figure"), say("Amber"), say("Red"), say("Source")],
        rows=[
            [limit.title, limit.zone(limit.amber), limit.zone(limit.red), limit.source]
            for name, limit in policy.limits.items()
            if name in applied and limit.edges
        ],
    )
    built_in = dict(built_in_policy().evidence)
    if moved := [(key, value) for key, value in policy.evidence if value != built_in[key]]:
        yield Table(
            title=say("Rules of evidence that the bank's policy has changed"),
            columns=[say("Policy key"), say("Built in"), say("Applied")],
            rows=[[f"evidence.{key}", exact(built_in[key]), exact(value)] for key, value in moved],
        )


def run_settings(spec: Spec) -> RunSettings:
    """The seed, the policy's file and the software's versions."""
    software = {"Python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}
    policy = spec.policy.name if spec.policy else None
    return RunSettings(seed=spec.seed, replicates=spec.replicates, policy=policy, software=software)
