"""The pages that a head of risk reads: the cover, the summary and the sign-off page."""

from collections import defaultdict
from collections.abc import Iterator

from validator.render.outline.composer import ROLE_WORDS, join_words
from validator.render.outline.parts import (
    BlankForm,
    Cell,
    Cover,
    DossierSection,
    Paragraph,
    Part,
    Row,
    Span,
    TablePart,
    Words,
)
from validator.render.outline.reviewed import DossierComposer
from validator.results import VERDICT_WORDS, CheckResult, Finding, SignOff, Value, count, first_few, say, say_count
from validator.results.review import DECISION_WORDS, Answer, Gravity

_MAIN_FINDINGS_SHOWN = 10
"""The most rows of the checks' findings in the summary's table."""
_SEMICOLON = (Span("; "),)


def cover_page(compose: DossierComposer) -> Cover:
    """The title, the models under review and the document control."""
    results = compose.results
    date = compose.language.date(results.created)
    labels = [say("Final") if compose.decision else say("Draft")]
    labels += [say("Synthetic data")] if results.synthetic else []
    models = []
    for model in results.models:
        version = model.version or say("Not stated")
        models.append(Row([compose.model_cell(model.name), *compose.cells(ROLE_WORDS[model.role], version)]))
    stated = [*results.control, (say("Date of this run"), date), (say("Status"), compose.status())]
    control = [(name, [compose.span(value)]) for name, value in stated]
    control.append((say("Fingerprint of the results"), [compose.span(compose.fingerprint, "quiet")]))
    synthetic = say("The data is synthetic. Nothing in this dossier describes a real lender or borrower.")
    parts = [
        *_crash_alert(compose),
        *([compose.paragraph(synthetic, "caveat")] if results.synthetic else []),
        compose.heading(say("Models under review")),
        TablePart(compose.cells(say("Model"), say("Role"), say("Version")), models),
        compose.heading(say("Document control")),
        compose.facts(control),
    ]
    genre = compose.text(say("Model validation dossier"))
    return Cover(genre, compose.text(results.title), compose.texts(*labels), date, parts)


def summary_section(compose: DossierComposer) -> DossierSection:
    """The conclusion, the ratings by chapter, the main findings and what was not tested."""
    summary, changes = compose.results.summary, compose.results.changes
    parts = [
        *_crash_alert(compose),
        compose.paragraph(summary.headline, "headline"),
        *_decision_notice(compose),
        *compose.parts(summary.conclusion),
        *compose.parts(changes.blocks[:1] if changes else []),
        compose.heading(say("Ratings by chapter")),
        _ratings(compose),
        *compose.parts([summary.chart.model_copy(update={"width": "full"})] if summary.chart else []),
        compose.heading(say("Main findings")),
        _main_findings(compose),
        *([Paragraph(compose.span(tally))] if (tally := compose.tally()) else []),
        *_not_tested(compose),
        *compose.commentary("summary"),
    ]
    return DossierSection("summary", compose.words(say("Summary")), parts, role="front", most_pages=2)


def sign_off_section(compose: DossierComposer, page: SignOff) -> DossierSection:
    """The proposal on the challenger, its evidence, and a form for the committee's decision."""
    proposal = say("Proposal on {challenger}. It follows from the policy; the committee decides.")
    parts: list[Part] = [
        compose.paragraph(VERDICT_WORDS[page.verdict], "verdict"),
        compose.paragraph(proposal.given(challenger=page.challenger), "note"),
        *compose.parts(block for block in page.blocks if block.placement != "data"),
        compose.rating_key(),
        BlankForm(
            compose.text(say("The committee's decision")),
            choices=compose.texts(*VERDICT_WORDS.values()),
            signers=[compose.text(say("For the committee"))],
            fields=compose.signature_fields(),
        ),
    ]
    return DossierSection("sign-off", compose.words(say("Sign-off")), parts, role="front", most_pages=1)


def _decision_notice(compose: DossierComposer) -> list[Part]:
    """The validator's decision, once there is one."""
    decision = compose.decision
    if decision is None:
        return []
    words = compose.fill_in(
        say("The independent validator's decision: {decision}. See the {opinion}."),
        decision=compose.span(DECISION_WORDS[decision], "strong"),
        opinion=compose.references.to("opinion", say("opinion")),
    )
    return [Paragraph(words, "caveat")]


def _crash_alert(compose: DossierComposer) -> list[Part]:
    """A warning that names the checks that failed with an error, if any did."""
    failed = [_link_to(compose, check) for check in compose.results.checks if check.state == "failed"]
    if not failed:
        return []
    warning = say_count(
        "This dossier is incomplete: {count} check failed with an error and gave no result ({checks}).",
        "This dossier is incomplete: {count} checks failed with an error and gave no result ({checks}).",
        len(failed),
    )
    return [Paragraph(compose.fill_in(warning, checks=join_words(failed, _SEMICOLON)), "alert")]


def _ratings(compose: DossierComposer) -> TablePart:
    """The table of each model's rating in each chapter."""
    models = compose.results.models
    roles = (ROLE_WORDS[model.role] for model in models)
    rows = [Row(compose.cells(say("Role"), *roles))] if len(models) > 1 else []
    for name, place in compose.references.chapters.items():
        standings = [model.chapters.get(name, "not_applicable") for model in models]
        if set(standings) != {"not_applicable"}:
            badges = (Cell(badge=compose.badge(standing)) for standing in standings)
            rows.append(Row([Cell(compose.words(compose.references.chapter_titles[name], place.anchor)), *badges]))
    overall = (Cell(badge=compose.overall_badge(model)) for model in models)
    rows.append(Row([compose.cell(say("Overall")), *overall], emphasis=True))
    heads = [compose.cell(say("Chapter")), *(compose.model_cell(model.name) for model in models)]
    return TablePart(heads, rows, note=_incomplete_note(compose))


def _incomplete_note(compose: DossierComposer) -> Words:
    """The note that says what "incomplete" stands for, with a link to each check that has no answer."""
    results = compose.results
    unsettled = {name for model in results.models for name in model.unsettled}
    if links := [_link_to(compose, check) for check in results.checks if check.id in unsettled]:
        wording = say("Incomplete: there is no answer from {checks}.")
        return compose.fill_in(wording, checks=join_words(links, _SEMICOLON))
    general = say("Incomplete: a check failed or was left out, or a required one did not run or is inconclusive.")
    return compose.words(general) if any(model.incomplete for model in results.models) else ()


def _main_findings(compose: DossierComposer) -> Part:
    """The table of the gravest findings, and of those that the reviewer raised."""
    findings = compose.results.main_findings
    reviewers_rows = list(_reviewers_rows(compose))
    if not (findings or reviewers_rows):
        return compose.paragraph(say("The checks that ran raised no findings."))
    # The same fault in several models takes one row.
    alike: dict[tuple[Words, object], list[Finding]] = defaultdict(list)
    for finding in findings:
        title = _title(compose, finding.title, compose.answer_to(finding), compose.gravities[finding.id])
        alike[title, (finding.check, finding.limit, finding.rating)].append(finding)
    shown, rows = list(alike.items())[:_MAIN_FINDINGS_SHOWN], []
    for (title, _), same in shown:
        number = Cell(compose.finding_links(same))
        finding_cell = Cell(title, details=_finding_details(compose, same))
        rows.append([number, Cell(badge=compose.badge(same[0].rating)), finding_cell, _models_cell(compose, same)])
    note: Words = ()
    if len(alike) > len(shown):
        rest = say("These are the gravest {shown} of {all} findings. See the {register}.")
        rest = rest.given(shown=count(sum(len(same) for _, same in shown)), all=count(len(findings)))
        note = compose.fill_in(rest, register=compose.references.to("findings", say("findings register")))
    heads = compose.cells(say("No."), say("Rating"), say("Finding"), say("Counts against"))
    if len(compose.results.models) == 1:
        heads.pop()
    return TablePart(heads, [Row(cells[: len(heads)]) for cells in [*rows, *reviewers_rows]], note=note)


def _reviewers_rows(compose: DossierComposer) -> Iterator[list[Cell]]:
    """The cells of each finding that the reviewer raised and has not closed."""
    for name, finding in compose.own_findings.items():
        if finding.status != "closed":
            link = Cell((compose.references.own_findings[name].link,))
            severity = Cell(badge=compose.severity_badge(finding.severity))
            yield [link, severity, Cell(_title(compose, finding.title, finding, None)), Cell()]


def _title(compose: DossierComposer, title: Value, answer: Answer, gravity: Gravity | None) -> Words:
    """A finding's title, and where it stands after the review."""
    words, progress = compose.span(title, "strong"), compose.progress(answer, gravity)
    return (*words, Span(f" · {compose.text(progress)}")) if progress else words


def _finding_details(compose: DossierComposer, same: list[Finding]) -> tuple[str, ...]:
    """The first observation with a word on what more the register holds, and then the action."""
    text, sentences = compose.text, same[0].observations[:1]
    if (others := sum(len(finding.observations) for finding in same) - 1) > 0:
        more = say_count("The register has {count} more like it.", "The register has {count} more like it.", others)
        sentences.append(more)
    if consequences := [other for finding in same for other in compose.references.consequences[finding.id]]:
        numbers = [compose.references.findings[finding.id].number for finding in consequences]
        sentences.append(say("The same cause lies behind {findings}.", findings=first_few(numbers)))
    return " ".join(map(text, sentences)), text(say("Action: {action}", action=same[0].action))


def _models_cell(compose: DossierComposer, same: list[Finding]) -> Cell:
    """The cell that names the models that these findings count against."""
    models = dict.fromkeys(model for finding in same for model in finding.models)
    if not models:
        return compose.cell(say("No model"))
    if len(models) == len(compose.results.models):
        return compose.cell(say("All models"))
    return compose.cell(", ".join(models))


def _not_tested(compose: DossierComposer) -> list[Part]:
    """The table of checks that did not run, grouped by reason."""
    by_reason: dict[str, list[Words]] = defaultdict(list)
    for name, checks in compose.references.members.items():
        absent = [(compose.text(check.explanation or ""), check) for check in checks if check.state == "not_run"]
        if len(absent) == len(checks) > 1 and len({why for why, _ in absent}) == 1:
            whole = say("{chapter} (the whole chapter)", chapter=compose.references.chapter_titles[name])
            by_reason[absent[0][0]].append(compose.words(whole, compose.references.chapters[name].anchor))
        else:
            for why, check in absent:
                by_reason[why].append(_link_to(compose, check))
    rows = [Row([compose.cell(why), Cell(join_words(names, _SEMICOLON))]) for why, names in by_reason.items()]
    table = TablePart(compose.cells(say("Reason"), say("Checks not run")), rows)
    return [compose.heading(say("What was not tested")), table] if rows else []


def _link_to(compose: DossierComposer, check: CheckResult) -> Words:
    """A check's title, as a link to its section."""
    return compose.words(check.title, compose.references.checks[check.id].anchor)
