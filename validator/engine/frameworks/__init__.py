"""The cross-reference: each clause of the chosen frameworks against its evidence. Each map is a TOML file here."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from validator.engine.card import card_is_complete, stated_fields
from validator.engine.execution import CheckRun
from validator.engine.frameworks.evidence import Evidence
from validator.results import Cell, Exhibit, Link, Message, Table, Text, say
from validator.settings import Section, read_toml
from validator.study import Study

DossierPart = Literal["summary", "card", "findings", "limits", "methods", "manifest"]
"""A part of the dossier, other than a check, that can be evidence on a clause."""

_PART_TITLES: dict[DossierPart, Message] = {
    "summary": say("Summary"),
    "card": say("Model card"),
    "findings": say("Findings register"),
    "limits": say("The limits applied"),
    "methods": say("Methods"),
    "manifest": say("Settings and software"),
}
_SOURCE_NOTES = {
    "primary": say("{edition} The clauses were taken from the text itself."),
    "secondary": say("{edition} The clauses were taken from a secondary source: check them against the text."),
}
"""The sentence that says whether a regulation's clauses came from its own text or at second hand."""


class Clause(Section):
    """One clause of a regulation, and the checks and parts of a dossier that bear on it."""

    number: str
    asks: str
    """What the clause asks for, in brief."""
    checks: list[str] = []
    """The ids of the checks that give evidence on it."""
    tests: list[str] = []
    """The metrics of those checks that are p-values of the tests that it asks for."""
    on_grades: list[str] = []
    """Those of the checks that it asks for on a model's own grades, and not on bands of PD."""
    parts: list[DossierPart] = []
    """The other parts of the dossier that give evidence on it, such as the model card."""
    beyond: str | None = None
    """What the clause asks for that no dossier shows."""


class Framework(Section):
    """A regulation or a supervisor's guide, mapped clause by clause to the dossier."""

    title: str
    edition: str
    """A sentence on which version of the text was mapped."""
    source: Literal["primary", "secondary"]
    """Whether the clauses were taken from the text itself, or at second hand."""
    clauses: list[Clause]


def read_framework(name: str) -> Framework:
    """The built-in map of the named regulation's clauses to the dossier."""
    return Framework.model_validate(read_toml(Path(__file__).with_name(f"{name}.toml")))


def cross_reference(study: Study, runs: Sequence[CheckRun]) -> Iterator[Exhibit]:
    """For each framework that the spec names: where the evidence on each clause stands, and what is missing."""
    if not study.spec.frameworks:
        return
    yield Text(
        message=say(
            "These tables show where the evidence on each clause stands, and what is missing. They do not say that "
            "a clause is met: that is for the validator and the supervisor to judge. A rating is the worst over all "
            "models. Calibration error, variance inflation, bin overlap and swap sets are good practice that none of "
            "these texts names."
        )
    )
    yield Text(
        message=say(
            "A check is shown as green only if all the evidence on its clause is whole and none of its tests rejects. "
            "“No finding” means that the check passed its limits, but that the clause has a gap or a doubt."
        )
    )
    by_id = {run.result.id: run for run in runs}
    for framework in map(read_framework, dict.fromkeys(study.spec.frameworks)):
        title = Message(text=framework.title)
        yield Text(message=title, role="heading")
        yield Text(message=_SOURCE_NOTES[framework.source].given(edition=Message(text=framework.edition)))
        yield Table(
            title=say("Evidence by clause: {framework}", framework=title),
            columns=[say("Clause"), say("Evidence"), say("Result"), say("Remark")],
            rows=[
                [say("{number}: {asks}", number=Message(text=clause.number), asks=Message(text=clause.asks)), *cells]
                for clause in framework.clauses
                for cells in _evidence_rows(study, clause, by_id)
            ],
            groups=1,
        )
        yield Table(
            title=say("What this dossier does not cover: {framework}", framework=title),
            columns=[say("Clause"), say("What is missing")],
            rows=[
                [Message(text=clause.number), gap] for clause in framework.clauses for gap in _uncovered(clause, by_id)
            ],
            groups=1,
        )


def _evidence_rows(study: Study, clause: Clause, runs: Mapping[str, CheckRun]) -> list[list[Cell]]:
    """A row for each check or part of the dossier that bears on a clause, with its result."""
    present = [runs[name] for name in clause.checks if name in runs]
    evidence = [Evidence.of(study, run, clause.tests, on_grades=run.check.id in clause.on_grades) for run in present]
    is_clean = all(piece.is_clean for piece in evidence) and ("card" not in clause.parts or card_is_complete(study))
    rows: list[list[Cell]] = [
        [Link(check=run.check.id), piece.result(clause_is_clean=is_clean), piece.remark]
        for run, piece in zip(present, evidence, strict=True)
    ]
    rows += [
        [_PART_TITLES[part], _card_standing(study) if part == "card" else say("Included"), None]
        for part in clause.parts
    ]
    return rows or [[say("None"), say("Not covered"), None]]


def _card_standing(study: Study) -> Message:
    """Whether the model card is complete, has gaps or is empty, in words."""
    if card_is_complete(study):
        return say("Included")
    return say("Has gaps") if stated_fields(study) else say("Empty")


def _uncovered(clause: Clause, runs: Mapping[str, CheckRun]) -> Iterator[Message]:
    """What a clause asks for that this dossier does not show."""
    if clause.checks and not any(runs[name].result.state == "ran" for name in clause.checks if name in runs):
        yield say("None of the checks on this clause gave a result in this run.")
    if clause.beyond:
        yield Message(text=clause.beyond)
