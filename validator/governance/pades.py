"""PAdES signatures on the PDF, made and checked with pyHanko. Nothing here reaches a network."""

import io
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from validator.errors import InputError
from validator.governance.manifest import Manifest
from validator.governance.signatures import Signature
from validator.governance.stored import PDF, read
from validator.language import Language
from validator.process import KEEPING_WARNING_FILTERS, SharedSetting
from validator.results import say
from validator.results.review import DECISION_WORDS, SIGNER_WORDS, Decision

try:
    # Only the libraries' makers can act on what they deprecate in each other.
    with warnings.catch_warnings(action="ignore"):
        from pyhanko import keys, stamp
        from pyhanko.pdf_utils import layout, text
        from pyhanko.pdf_utils.font.opentype import GlyphAccumulatorFactory
        from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
        from pyhanko.pdf_utils.reader import PdfFileReader
        from pyhanko.sign import fields, signers, validation
        from pyhanko.sign.validation.settings import KeyUsageConstraints
        from pyhanko_certvalidator import ValidationContext
except ImportError:
    raise InputError(
        'Signatures need pyHanko, the extra "sign" of this package. Run: pip install "pyhanko[opentype]"'
    ) from None

_REASON = "{role}: {decision}. Results {fingerprint}. Files {seal}."
"""The text in a signature's Reason field: the signer's role and decision, and the hashes of what is signed."""
_REASON_PATTERN = re.compile(
    r"(?P<role>.+): (?P<decision>[^:]+)\. Results \w{64}\. Files (?P<seal>\w{64})\.", re.DOTALL
)
"""Reads the role, the decision and the hash of the folder's files back out of a signature's Reason field."""
_SIGNING_USAGES = {"digital_signature", "non_repudiation"}
"""The key usages, either of which makes a certificate fit for signing."""
_STAMP_WIDTH, _STAMP_HEIGHT = 366, 26
"""The size of a signature's visible stamp, in points."""


def load_signer(certificate: Path, passphrase: str) -> Any:
    """The key and certificate in a PKCS#12 file, which must be current and meant for signing."""
    try:
        with KEEPING_WARNING_FILTERS, _QUIET:
            signer = signers.SimpleSigner.load_pkcs12_data(read(certificate), [], passphrase.encode() or None)
    except InputError:
        raise
    except (ValueError, AttributeError):  # The latter is for a file that has no private key.
        raise InputError(f"{certificate}: wrong passphrase, or not a PKCS#12 file with a private key.") from None
    issued = signer.signing_cert
    if not issued.not_valid_before <= datetime.now(UTC) <= issued.not_valid_after:
        period = f"{issued.not_valid_before:%Y-%m-%d} to {issued.not_valid_after:%Y-%m-%d}"
        raise InputError(f"{certificate} is valid only from {period}. Sign with a current certificate.")
    if issued.key_usage_value and not issued.key_usage_value.native & _SIGNING_USAGES:
        raise InputError(f"{certificate} is not meant for signing. Ask for one with the digital signature usage.")
    return signer


def with_signature(
    pdf: bytes, signer: Any, role: str, decision: Decision, manifest: Manifest, language: Language, font: Path
) -> bytes:
    """The PDF with one more signature. A role that has a line under the opinion signs on it."""
    with KEEPING_WARNING_FILTERS, _QUIET:
        writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
        earlier = writer.prev.embedded_regular_signatures
        certificate, name = signer.signing_cert, _holder_name(signer.signing_cert)
        if any(
            signature.signer_cert.subject == certificate.subject
            or signature.signer_cert.public_key.sha256 == certificate.public_key.sha256
            for signature in earlier
        ):
            raise InputError(f"{name} has already signed. Each role is signed by another person.")
        place = (
            None if any(signature.field_name == role for signature in earlier) else _signature_box(role, writer.prev)
        )
        field = fields.SigFieldSpec(role, *place) if place else fields.SigFieldSpec(f"signature_{len(earlier) + 1}")
        english = Language()
        stated = {
            "role": english.text(SIGNER_WORDS.get(role, role)),
            "decision": english.text(DECISION_WORDS[decision]),
        }
        about = signers.PdfSignatureMetadata(
            field_name=field.sig_field_name,
            name=name,
            reason=_REASON.format(**stated, fingerprint=manifest.fingerprint, seal=manifest.seal),
            subfilter=fields.SigSeedSubFilter.PADES,
        )
        line = say("{name}: {decision}", name=name, decision=DECISION_WORDS[decision])
        day = say("Signed digitally on {day}", day=language.date(date.today()))
        look = _stamp_style(f"{language.text(line)}\n{language.text(day)}", font)
        return bytes(
            signers.PdfSigner(about, signer, stamp_style=look, new_field_spec=field).sign_pdf(writer).getvalue()
        )


def _signature_box(role: str, reader: Any) -> tuple[int, tuple[int, int, int, int]] | None:
    """The page and the box above the role's line, from the anchor that the typesetter left at its start."""
    names = reader.root["/Names"]["/Dests"]["/Names"]
    for at in range(0, len(names), 2):
        if names[at] == f"signature-{role}":
            target = names[at + 1]
            pages = [page.idnum for page in reader.root["/Pages"]["/Kids"]]
            left, bottom = round(float(target[2])), round(float(target[3])) + 1
            return pages.index(target.raw_get(0).idnum), (left, bottom, left + _STAMP_WIDTH, bottom + _STAMP_HEIGHT)
    return None


def _stamp_style(words: str, font: Path) -> Any:
    """The text and layout of a signature's visible stamp, for pyHanko."""
    at_left = layout.SimpleBoxLayoutRule(layout.AxisAlignment.ALIGN_MIN, layout.AxisAlignment.ALIGN_MIN)
    with_descenders = replace(at_left, margins=layout.Margins(bottom=3))
    lettering = text.TextBoxStyle(
        font=GlyphAccumulatorFactory(str(font), font_size=9), font_size=9, leading=11, box_layout_rule=with_descenders
    )
    return stamp.TextStampStyle(
        stamp_text=words.replace("%", "%%"), text_box_style=lettering, border_width=0, inner_content_layout=at_left
    )


def read_roots(paths: Sequence[Path]) -> list[Any]:
    """The root certificates in these PEM or DER files."""
    roots = []
    for path in paths:
        content = read(path)
        try:
            found = [root for root in keys.load_certs_from_pemder_data(content) if root.subject.native]
        except (ValueError, TypeError):
            found = []
        if not found:
            raise InputError(f"{path} holds no certificate in PEM or DER form.")
        roots += found
    return roots


def examine_signatures(pdf: bytes, roots: Sequence[Any], seal: str | None) -> tuple[list[Signature], list[str]]:
    """Each signature, and any faults of the file as a whole. Only `roots` are trusted, never the system's."""
    try:
        with KEEPING_WARNING_FILTERS, _QUIET:
            embedded = PdfFileReader(io.BytesIO(pdf)).embedded_regular_signatures
            found = [_examine_signature(signature, roots, seal) for signature in embedded]
            is_whole = bool(embedded) and embedded[-1].coverage is validation.SignatureCoverageLevel.ENTIRE_FILE
    except Exception as error:  # A damaged PDF is met with whatever error comes first.
        return [], [f"The signatures in {PDF} cannot be read ({type(error).__name__})."]
    return found, [] if is_whole else [f"{PDF} has changed since its last signature."]


def _examine_signature(embedded: Any, roots: Sequence[Any], seal: str | None) -> Signature:
    certificate = embedded.signer_cert
    # A certificate that states no key usage is not restricted.
    usage = KeyUsageConstraints(key_usage=_SIGNING_USAGES if certificate.key_usage_value else set())
    context = ValidationContext(trust_roots=roots, allow_fetching=False)
    status = validation.validate_pdf_signature(embedded, context, context, key_usage_settings=usage)
    stated = _REASON_PATTERN.fullmatch(str(embedded.sig_object.get("/Reason", "")))
    allowed = status.modification_level is not None and status.modification_level.name != "OTHER"
    intact = bool(status.intact and status.valid and allowed and status.docmdp_ok)
    doubt = None
    if not roots:
        doubt = "no root certificate was given"
    elif not status.trusted:
        expired = certificate.not_valid_after < datetime.now(UTC)
        doubt = "its certificate has expired" if expired else "its certificate does not lead to a root that was given"
    return Signature(
        name=_holder_name(certificate),
        issuer=certificate.issuer.human_friendly,
        role=stated["role"] if stated else None,
        decision=stated["decision"] if stated else None,
        time=status.signer_reported_dt,
        intact=intact,
        covers_folder=stated["seal"] == seal if stated and seal else None,
        doubt=doubt if intact else "it is broken",
    )


def _holder_name(certificate: Any) -> str:
    """The name of the person that a certificate was issued to."""
    name = certificate.subject.native.get("common_name")
    return name if isinstance(name, str) else str(certificate.subject.human_friendly)


@contextmanager
def _silence_pyhanko() -> Iterator[None]:
    """Keep pyHanko from logging a traceback for each untrusted certificate, which is reported in a sentence."""
    loggers = {log: log.level for log in map(logging.getLogger, ("pyhanko", "pyhanko_certvalidator"))}
    for log in loggers:
        log.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for log, level in loggers.items():
            log.setLevel(level)


_QUIET = SharedSetting(_silence_pyhanko)
"""Silences pyHanko's log and warnings while any thread is inside it."""
