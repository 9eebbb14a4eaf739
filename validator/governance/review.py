"""Drafts `review.toml`, reads it, and says what in it no longer fits the results."""

import os
import textwrap
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from validator.errors import Problems, did_you_mean
from validator.governance.backslashes import with_typed_backslashes
from validator.governance.stored import REVIEW, read
from validator.language import Language
from validator.results import Finding, Results
from validator.results.review import Gravity, Review, ReviewFile
from validator.settings import decode_text, parse_section, parse_toml

_DRAFT_OPENING = """\
# The review: what people have to say about this dossier. No command ever overwrites what you put here.
# After editing it, run `validator render` on its folder. An empty value is left out.
# A text between ''' and ''' is printed as typed, but for Markdown's headings, lists, **bold**, `code` and tables.

# The results under review. The opinion counts only while this is their fingerprint.
fingerprint = "{fingerprint}"

# The dossier is a draft until there is a decision.
[opinion]
decision = ""      # approve, approve_with_conditions, reject or insufficient_evidence
by = ""
date = ""          # like 2027-06-30
text = '''
'''
conditions = []    # conditions of use, like ['''The first.''', '''The second.''']

# Keys: summary, scope, a chapter such as calibration, or a check's id such as "calibration.ece".
[commentary]
summary = '''
'''

# A finding of your own. It takes the keys of an answer too.
# [own_findings.short-name]
# title = ''
# observation = '''...'''
# severity = "medium"
# criterion = '''...'''
# action = '''...'''
# evidence = ''    # a check's id, or any other reference

# Answers to the findings.
#   severity: low, medium, high or critical
#   status:   open, in_progress, disputed or closed
#   waiver:   {{ approver = "", reason = '''...''', expires = 2027-06-30 }}
"""
"""The start of a new `review.toml`: instructions, and an empty opinion and commentary."""
_DRAFT_ANSWER = """
{description}
[findings.{key}]
rating = "{rating}"    # when this was drafted
{figure}severity = ""
status = "open"
owner = ""
due = ""
response = '''
'''
"""
"""The empty entry for one finding in a new `review.toml`."""
_OUTGROWN = {
    "outgrown": "was amber when it was waived and is now red",
    "doubled": "is over twice as far past its limit as when it was waived",
}
"""Why a waiver no longer counts, by its state."""


def draft_review(results: Results, fingerprint: str) -> Review:
    """A review file with an empty opinion, and an empty answer to each finding."""
    language = Language(confidence=results.confidence, currency=results.currency)
    gravities = results.gravities()
    answers = "".join(_blank_answer(finding, gravities[finding.id], language) for finding in results.findings)
    return _parse_review((_DRAFT_OPENING.format(fingerprint=fingerprint) + answers).encode(), REVIEW)


def _blank_answer(finding: Finding, gravity: Gravity, language: Language) -> str:
    """The TOML of an empty answer to a finding, under a comment that describes the finding."""
    about = ". ".join(map(language.text, [finding.title, *finding.observations[:1]]))
    description = textwrap.fill(" ".join(about.split()), 116, initial_indent="# ", subsequent_indent="# ")
    figure = "" if gravity.figure is None else f"figure = {gravity.figure:.6g}    # its worst figure then\n"
    key = _toml_key(finding.id)
    return _DRAFT_ANSWER.format(description=description, key=key, rating=finding.rating, figure=figure)


def _toml_key(name: str) -> str:
    """The name as a quoted TOML key."""
    return '"{}"'.format(
        "".join(letter if letter.isprintable() and letter not in '"\\' else f"\\U{ord(letter):08x}" for letter in name)
    )


def read_review(directory: Path) -> Review | None:
    """The folder's review, or None where none has been drafted."""
    path = directory / REVIEW
    return _parse_review(read(path), str(path)) if os.path.lexists(path) else None


def _parse_review(source: bytes, origin: str) -> Review:
    problems = Problems()
    raw = parse_toml(with_typed_backslashes(decode_text(source, origin)), origin)
    written = parse_section(ReviewFile, _without_blanks(raw), origin, problems)
    problems.raise_if_any()
    return Review(**dict(written), as_of=date.today(), source=source)


def _without_blanks(value: Any) -> Any:
    """The nested values without the empty texts that the draft leaves."""

    def is_blank(entry: Any) -> bool:
        return isinstance(entry, str) and not entry.strip()

    if isinstance(value, dict):
        return {key: _without_blanks(entry) for key, entry in value.items() if not is_blank(entry)}
    return [entry for entry in value if not is_blank(entry)] if isinstance(value, list) else value


def review_warnings(review: Review, results: Results, fingerprint: str) -> Iterator[str]:
    """A sentence for each thing in the review that does not fit these results, or has expired."""
    gravities = results.gravities()
    if not review.is_of(fingerprint):
        outcome = "its opinion does not count" if review.opinion.decision else "an opinion in it would not count"
        yield (
            f"{REVIEW} was drafted for other results, so {outcome}. "
            f'Once it has been checked against these, set fingerprint = "{fingerprint}" in it.'
        )
    for name, answer in review.findings.items():
        if name not in gravities and not answer.is_blank:
            yield f"{REVIEW} answers '{name}', which is not a finding in these results.{did_you_mean(name, gravities)}"
    if unanswered := [f"[findings.{_toml_key(name)}]" for name in gravities if name not in review.findings]:
        yield f"{REVIEW} has no entry for some findings. Add {', '.join(unanswered)}."
    for topic in review.commentary:
        if topic not in results.topics:
            yield f"{REVIEW} comments on '{topic}', which is no chapter or check.{did_you_mean(topic, results.topics)}"
    for name, answer in [*review.findings.items(), *review.own_findings.items()]:
        state = review.waiver_state(answer, gravities.get(name))
        if answer.waiver and state == "expired":
            yield f"The waiver of '{name}' expired on {answer.waiver.expires}, and no longer counts."
        elif state in _OUTGROWN:
            figure = "" if gravities[name].figure is None else f" and figure = {gravities[name].figure:.6g}"
            yield f"""'{name}' {_OUTGROWN[state]}. To waive that, set rating = "red"{figure}."""
