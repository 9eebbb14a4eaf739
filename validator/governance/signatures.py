"""What is known of a dossier's signatures, in terms that need no PDF library."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from validator.governance.stored import PDF, read

_SIGNATURE_MARK = re.compile(rb"/ByteRange\s*\[\s*0\s+\d")
"""Matches the `/ByteRange` entry that shows that a PDF has been signed."""


@dataclass(frozen=True)
class Signature:
    """One signature on the PDF: who made it, what they decided, and whether it still holds."""

    name: str
    """The signer's name, from their certificate."""
    issuer: str
    """The authority that issued the signer's certificate."""
    role: str | None
    """The signer's role; None if another program made the signature. Likewise `decision` and `covers_folder`."""
    decision: str | None
    """What the signer decided, in English; None if another program made the signature."""
    time: datetime | None
    """When it was made, by the signer's own clock."""
    intact: bool
    """Whether the PDF is as it was signed, but for later signatures."""
    covers_folder: bool | None
    """Whether the other files are as they were signed."""
    doubt: str | None
    """Why the signer is not trusted."""

    @property
    def trusted(self) -> bool:
        """Whether it is intact, and its certificate leads to a root that the user gave."""
        return self.doubt is None

    def faults(self, *, must_be_trusted: bool) -> Iterator[str]:
        """A sentence for each thing that is wrong with it."""
        if not self.intact:
            yield f"The signature of {self.name} is broken: {PDF} is not as it was signed."
        elif must_be_trusted and self.doubt:
            yield f"The signature of {self.name} is intact but not trusted: {self.doubt}."
        if self.covers_folder is False:
            yield f"The files beside {PDF} are not those that {self.name} signed."


def is_signed(directory: Path) -> bool:
    """Whether any program has signed the folder's PDF. A signature's dictionary is never compressed."""
    return (directory / PDF).is_file() and bool(_SIGNATURE_MARK.search(read(directory / PDF)))
