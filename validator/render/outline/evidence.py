"""The manifest appendix: the hash of each input, then the settings and software."""

from validator.render.outline.composer import Composer
from validator.render.outline.parts import Paragraph, Part
from validator.results import Cell, Results, Table, Value, say
from validator.results.provenance import Input, Provenance, RunSettings


def manifest_parts(results: Results, compose: Composer) -> list[Part]:
    """The appendix's paragraphs and tables."""
    if results.provenance is None:
        return compose.parts([_settings(results.settings)])
    tables = [_inputs(results, results.provenance), _settings(results.settings)]
    limits = say(
        "The PDF carries the results, the spec, the policy and the review as attachments. A hash shows that a file "
        "is the one that was used; it does not show that the data is true or complete, or who supplied it."
    )
    parts = [Paragraph(compose.words(limits)), *compose.parts(tables)]
    if templates := list(results.brand.templates):
        own = say("The HTML and the PDF were laid out with the bank's own {templates}.", templates=templates)
        parts.append(Paragraph(compose.words(own), "note"))
    return parts


def _settings(settings: RunSettings) -> Table:
    """The table of the run's seed, replicates, policy and software versions."""
    rows: list[list[Cell]] = [
        [say("Seed"), str(settings.seed)],
        [say("Bootstrap replicates"), str(settings.replicates)],
        [say("Policy"), settings.policy or say("built in")],
    ]
    rows += [[name, version] for name, version in settings.software.items()]
    return Table(title=say("Settings and software"), columns=[say("Item"), say("Value")], rows=rows)


def _inputs(results: Results, provenance: Provenance) -> Table:
    """The table of the run's inputs, each with its hash."""
    written = [provenance.spec_file] if provenance.spec_file else []
    rows: list[list[Cell]] = [
        [source.key, _input_name(source), source.sha256 or say("Not hashed: it is not a file")]
        for source in [*provenance.inputs, *written]
    ]
    rows.append([say("Spec, as attached"), "spec.toml", provenance.spec_sha256])
    rows.append([say("Policy in full, as attached"), "policy.toml", provenance.policy_sha256])
    if results.changes:
        rows.append([say("Previous dossier"), say("Its fingerprint"), results.changes.previous])
    return Table(title=say("Inputs"), columns=[say("Input"), say("File"), "SHA-256"], rows=rows)


def _input_name(source: Input) -> Value:
    if source.kind == "object":
        return say("A {kind} in memory", kind=source.name)
    return source.name or say("In memory")
