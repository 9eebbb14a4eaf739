"""The pages that a head of risk reads: the cover, the summary and the sign-off page."""

from collections import defaultdict

from validator.render.outline.composer import Composer, joined
from validator.render.outline.parts import Cell, Cover, Facts, Form, Grid, Paragraph, Part, Row, Section, Span, Words
from validator.render.outline.references import chapter_title
from validator.render.outline.reviewed import Reviewed
from validator.results import (
    VERDICT_WORDS,
    CheckResult,
    Finding,
    Message,
    Results,
    SignOff,
    Value,
    count,
    first_few,
    say,
    say_count,
)
from validator.results.review import DECISION_WORDS, Answer

_MAIN_FINDINGS = 10
_ROLES = {"champion": say("Champion"), "challenger": say("Challenger")}
_BETWEEN = (Span("; "),)


class Front:
    def __init__(self, results: Results, composer: Composer, reviewed: Reviewed) -> None:
        self._reviewed = reviewed
        self._results = results
        self._compose = composer
        self._refer = composer.references

    def cover(self) -> Cover:
        results, compose = self._results, self._compose
        date = compose.language.date(results.created)
        labels = [say("Final") if self._reviewed.decision else say("Draft")]
        labels += [say("Synthetic data")] if results.synthetic else []
        models = [
            Row(
                [
                    compose.model(one.name),
                    compose.cell(_ROLES[one.role]),
                    compose.cell(one.version or say("Not stated")),
                ]
            )
            for one in results.models
        ]
        facts: list[tuple[Message, Value]] = [
            *results.control,
            (say("Date of this run"), date),
            (say("Status"), self._reviewed.status()),
        ]
        control: list[tuple[str, list[Words]]] = [
            (compose.text(name), [(Span(compose.text(value)),)]) for name, value in facts
        ]
        control.append(
            (compose.text(say("Fingerprint of the results")), [(Span(self._reviewed.fingerprint, "quiet"),)])
        )
        parts = [
            *self._failures(),
            *self._synthetic(),
            compose.heading(say("Models under review")),
            Grid(self._heads(say("Model"), say("Role"), say("Version")), models),
            compose.heading(say("Document control")),
            Facts(control),
        ]
        genre = compose.text(say("Model validation dossier"))
        return Cover(genre, compose.text(results.title), [compose.text(label) for label in labels], date, parts)

    def summary(self) -> Section:
        summary, compose = self._results.summary, self._compose
        parts = [
            *self._failures(),
            Paragraph(compose.words(summary.headline), "headline"),
            *self._opinion(),
            *compose.parts(summary.conclusion),
            *compose.parts(self._results.changes.blocks[:1] if self._results.changes else []),
            compose.heading(say("Ratings by chapter")),
            self._ratings(),
            *compose.parts([summary.chart.model_copy(update={"width": "full"})] if summary.chart else []),
            compose.heading(say("Main findings")),
            self._main_findings(),
            *([Paragraph((Span(compose.text(tally)),))] if (tally := self._reviewed.tally()) else []),
            *self._not_tested(),
            *self._reviewed.commentary("summary"),
        ]
        return Section("summary", compose.words(say("Summary")), parts, role="front", most_pages=2)

    def sign_off(self, page: SignOff) -> Section:
        compose = self._compose
        proposal = say("Proposal on {challenger}. It follows from the policy; the committee decides.")
        parts: list[Part] = [
            Paragraph(compose.words(VERDICT_WORDS[page.verdict]), "verdict"),
            Paragraph(compose.words(proposal.given(challenger=page.challenger)), "note"),
            *compose.parts(block for block in page.blocks if block.placement != "data"),
            compose.legend(),
            Form(
                compose.text(say("The committee's decision")),
                choices=[compose.text(word) for word in VERDICT_WORDS.values()],
                signers=[compose.text(say("For the committee"))],
                fields=compose.signature_fields(),
            ),
        ]
        return Section("sign-off", compose.words(say("Sign-off")), parts, role="front", most_pages=1)

    def _opinion(self) -> list[Part]:
        compose, decision = self._compose, self._reviewed.decision
        if decision is None:
            return []
        words = compose.filled(
            say("The independent validator's decision: {decision}. See the {opinion}."),
            decision=(Span(compose.text(DECISION_WORDS[decision]), "strong"),),
            opinion=self._refer.to("opinion", say("opinion")),
        )
        return [Paragraph(words, "caveat")]

    def _failures(self) -> list[Part]:
        failed = [self._named(check) for check in self._results.checks if check.state == "failed"]
        if not failed:
            return []
        warning = say_count(
            "This dossier is incomplete: {count} check failed with an error and gave no result ({checks}).",
            "This dossier is incomplete: {count} checks failed with an error and gave no result ({checks}).",
            len(failed),
        )
        return [Paragraph(self._compose.filled(warning, checks=joined(failed, _BETWEEN)), "alert")]

    def _synthetic(self) -> list[Part]:
        notice = say("The data is synthetic. Nothing in this dossier describes a real lender or borrower.")
        return [Paragraph(self._compose.words(notice), "caveat")] if self._results.synthetic else []

    def _ratings(self) -> Grid:
        models, compose = self._results.models, self._compose
        rows = [Row([compose.cell(say("Role")), *(compose.cell(_ROLES[model.role]) for model in models)])]
        rows = rows if len(models) > 1 else []
        for name, place in self._refer.chapters.items():
            standings = [model.chapters.get(name, "not_applicable") for model in models]
            if set(standings) != {"not_applicable"}:
                badges = (Cell(badge=compose.badge(standing)) for standing in standings)
                rows.append(Row([Cell(compose.words(chapter_title(name), place.anchor)), *badges]))
        rows.append(
            Row(
                [compose.cell(say("Overall")), *(Cell(badge=compose.overall(model)) for model in models)], emphasis=True
            )
        )
        incomplete = say("Incomplete: a check failed, or a required one did not run or is inconclusive.")
        note = compose.words(incomplete) if any(model.incomplete for model in models) else ()
        return Grid([compose.cell(say("Chapter")), *(compose.model(model.name) for model in models)], rows, note=note)

    def _main_findings(self) -> Part:
        findings, compose = self._results.main_findings, self._compose
        own = self._own_findings()
        if not (findings or own):
            return Paragraph(compose.words(say("The checks that ran raised no findings.")))
        several = len(self._results.models) > 1
        # The same fault in several models takes one row.
        alike: dict[object, list[Finding]] = defaultdict(list)
        for one in findings:
            title = self._title(one.title, self._reviewed.answer_to(one), one.rating)
            alike[title, one.check, one.limit, one.rating].append(one)
        shown = list(alike.values())[:_MAIN_FINDINGS]
        rows = [
            Row(
                [
                    Cell(joined(((self._refer.findings[one.id].link,) for one in same), (Span(", "),))),
                    Cell(badge=compose.badge(same[0].rating)),
                    Cell(
                        self._title(same[0].title, self._reviewed.answer_to(same[0]), same[0].rating),
                        details=self._gist(same),
                    ),
                    *([self._concerned(same)] if several else []),
                ]
            )
            for same in shown
        ]
        note: Words = ()
        if len(alike) > len(shown):
            rest = say("These are the gravest {shown} of {all} findings. See the {register}.")
            rest = rest.given(shown=count(sum(map(len, shown))), all=count(len(findings)))
            note = compose.filled(rest, register=self._refer.to("findings", say("findings register")))
        heads = self._heads(say("No."), say("Rating"), say("Finding"), *([say("Counts against")] if several else []))
        return Grid(heads, [*rows, *own], note=note)

    def _own_findings(self) -> list[Row]:
        compose = self._compose
        return [
            Row(
                [
                    Cell((self._refer.own_findings[name].link,)),
                    Cell(badge=compose.severity(finding.severity)),
                    Cell(self._title(finding.title, finding, None)),
                    *[Cell()] * (len(self._results.models) > 1),
                ]
            )
            for name, finding in self._reviewed.own_findings.items()
            if finding.status != "closed"
        ]

    def _title(self, title: Value, answer: Answer, rating: str | None) -> Words:
        words, progress = (Span(self._compose.text(title), "strong"),), self._reviewed.progress(answer, rating)
        return (*words, Span(f" · {self._compose.text(progress)}")) if progress else words

    def _gist(self, same: list[Finding]) -> tuple[str, ...]:
        """The first observation with a word on what more the register holds, and then the action."""
        text, seen = self._compose.text, same[0].observations[:1]
        if (others := sum(len(one.observations) for one in same) - 1) > 0:
            seen.append(
                say_count("The register has {count} more like it.", "The register has {count} more like it.", others)
            )
        if consequences := [other for one in same for other in self._refer.consequences[one.id]]:
            numbers = [self._refer.findings[one.id].number for one in consequences]
            seen.append(say("The same cause lies behind {findings}.", findings=first_few(numbers)))
        return " ".join(map(text, seen)), text(say("Action: {action}", action=same[0].action))

    def _concerned(self, same: list[Finding]) -> Cell:
        models = dict.fromkeys(model for one in same for model in one.models)
        if not models:
            return self._compose.cell(say("No model"))
        if len(models) == len(self._results.models):
            return self._compose.cell(say("All models"))
        return Cell((Span(", ".join(map(self._compose.text, models))),))

    def _not_tested(self) -> list[Part]:
        compose = self._compose
        by_reason: dict[str, list[Words]] = defaultdict(list)
        for name, checks in self._refer.members.items():
            absent = [(compose.text(one.explanation or ""), one) for one in checks if one.state == "not_run"]
            if len(absent) == len(checks) > 1 and len({why for why, _ in absent}) == 1:
                whole = say("{chapter} (the whole chapter)", chapter=chapter_title(name))
                by_reason[absent[0][0]].append(compose.words(whole, self._refer.chapters[name].anchor))
            else:
                for why, check in absent:
                    by_reason[why].append(self._named(check))
        rows = [Row([compose.cell(why), Cell(joined(names, _BETWEEN))]) for why, names in by_reason.items()]
        grid = Grid(self._heads(say("Reason"), say("Checks not run")), rows)
        return [compose.heading(say("What was not tested")), grid] if rows else []

    def _named(self, check: CheckResult) -> Words:
        return self._compose.words(check.title, self._refer.checks[check.id].anchor)

    def _heads(self, *titles: Message) -> list[Cell]:
        return [self._compose.cell(title) for title in titles]
