"""The manifest appendix: the hash of each input, then the settings and software."""

from validator.render.outline.composer import Composer
from validator.render.outline.parts import Paragraph, Part
from validator.results import Cell, Results, Table, Value, say
from validator.results.provenance import Input, Provenance


def manifest_parts(results: Results, compose: Composer) -> list[Part]:
    if results.provenance is None:
        return compose.parts([results.manifest])
    tables = [_inputs(results, results.provenance), results.manifest]
    limits = say(
        "The PDF carries the results, the spec, the policy and the review as attachments. A hash shows that a file "
        "is the one that was used; it does not show that the data is true or complete, or who supplied it."
    )
    parts = [Paragraph(compose.words(limits)), *compose.parts(tables)]
    if templates := list(results.brand.templates):
        own = say("The HTML and the PDF were laid out with the bank's own {templates}.", templates=templates)
        parts.append(Paragraph(compose.words(own), "note"))
    return parts


def _inputs(results: Results, provenance: Provenance) -> Table:
    written = [provenance.spec_file] if provenance.spec_file else []
    rows: list[list[Cell]] = [
        [one.key, _name(one), one.sha256 or say("Not hashed: it is not a file")]
        for one in [*provenance.inputs, *written]
    ]
    rows.append([say("Spec, as attached"), "spec.toml", provenance.spec_sha256])
    rows.append([say("Policy in full, as attached"), "policy.toml", provenance.policy_sha256])
    if results.changes:
        rows.append([say("Previous dossier"), say("Its fingerprint"), results.changes.previous])
    return Table(title=say("Inputs"), columns=[say("Input"), say("File"), "SHA-256"], rows=rows)


def _name(source: Input) -> Value:
    if source.kind == "object":
        return say("A {kind} in memory", kind=source.name)
    return source.name or say("In memory")
