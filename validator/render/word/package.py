"""The file around the text: styles, settings, the embedded typeface, properties and pictures."""

import io
import math
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from itertools import count
from typing import Any

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import qn
from docx.oxml.shape import CT_Inline
from docx.shared import Pt
from lxml import etree

from validator.render import fonts
from validator.render.outline.parts import Outline
from validator.render.word import styles
from validator.render.word.markup import Element, prop, w

_FONT_FILES = {"embedRegular": fonts.FILES[400], "embedBold": fonts.FILES[400].with_name("SourceSansPro-Bold.ttf")}
"""The font files that the document embeds, by Word's tag for each weight."""
_FONT_KEY = uuid.UUID("6d0551e2-5a45-4c6f-9b1d-0c7e3f8a2b94")
"""The key with which Word's format masks an embedded font. It is fixed, so that the file's bytes are too."""
_OBFUSCATED_FONT = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
"""The content type of a font embedded in a .docx file."""
_TEMPLATE_LEFTOVERS = ("/thumbnail", "/stylesWithEffects", "/customXml", "/extended-properties", "/fontTable")
"""The parts of python-docx's blank document that are dropped, by the end of their relationship's type."""
_LONGEST_PROPERTY = 255
"""The most characters in a document property, such as the title."""


class WordPackage:
    """The .docx file that holds the document's text."""

    def __init__(self, language: str, colour: str) -> None:
        self.document = docx.Document()
        self._language = language
        self._picture_ids = count(1)
        main = self.document.part
        for links in (main.package.rels, main.rels):
            for key in [key for key, link in links.items() if link.reltype.endswith(_TEMPLATE_LEFTOVERS)]:
                del links[key]
        self.document.styles.element[:] = styles.style_sheet(language, colour)
        main.numbering_part.element[:] = styles.numbering()
        word_2013 = w("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)
        # Only a word processor knows where its pages break, so it is asked to work out the page numbers.
        self.document.settings.element[:] = [w("embedTrueTypeFonts"), w("updateFields"), w("compat", word_2013)]
        self._embed_typeface()

    def picture(self, image: bytes, description: str, width: float, height: float = math.inf) -> Element:
        """A run that holds the picture, as large as fits the width and height."""
        link, added = self.document.part.get_or_add_image(io.BytesIO(image))
        size = added.scaled_dimensions(Pt(min(width, height * added.width / added.height)))
        inline = CT_Inline.new_pic_inline(next(self._picture_ids), link, added.filename, *size)
        inline.docPr.set("descr", description)
        inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        return w("r", w("drawing", inline))

    def add_header_and_footer(self, header: Element, footer: Element) -> Iterator[Element]:
        """Add the two paragraphs, and yield the references that show them on each page of a section."""
        main: Any = self.document.part
        for name, line, add in (("header", header, main.add_header_part), ("footer", footer, main.add_footer_part)):
            part, key = add()
            part.element[:] = [line]
            reference = w(f"{name}Reference", type="default")
            reference.set(qn("r:id"), key)
            yield reference

    def save(self, body: Iterable[Element], outline: Outline, day: date) -> bytes:
        """The file with this body. The same input always gives the same bytes."""
        self.document.element.body[:] = body
        for tag in ("w:bookmarkStart", "w:bookmarkEnd"):  # No bookmark lies inside another, so they pair up in order.
            for number, mark in enumerate(self.document.element.iter(qn(tag)), 1):
                mark.set(qn("w:id"), str(number))
        about = self.document.core_properties
        about.title, about.subject = outline.cover.title[:_LONGEST_PROPERTY], outline.cover.genre
        about.keywords, about.language = outline.fingerprint, self._language
        about.author = about.comments = ""
        about.created = about.modified = datetime.combine(day, time(), UTC)
        self.document.save(dated := io.BytesIO())
        # python-docx stamps each member with the time, which would make every file different.
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated := io.BytesIO(), "w") as target:
            for name in source.namelist():
                packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
                target.writestr(zipfile.ZipInfo(name), source.read(name), packing)
        return undated.getvalue()

    def _embed_typeface(self) -> None:
        """Embed the whole typeface, so that edits are set in it. A reader that ignores it gets a narrower one."""
        main = self.document.part
        font = w("font", prop("altName", "Calibri"), prop("family", "swiss"), name=styles.FAMILY)
        faces = {}
        for number, (tag, path) in enumerate(_FONT_FILES.items(), 1):
            # The format masks the first 32 bytes of a font with its key, reversed.
            data = path.read_bytes()
            masked = bytes(byte ^ mask for byte, mask in zip(data, _FONT_KEY.bytes[::-1] * 2, strict=False)) + data[32:]
            address = PackURI(f"/word/fonts/font{number}.odttf")
            faces[f"rId{number}"] = Part(address, _OBFUSCATED_FONT, masked, main.package)
            font.append(face := w(tag, fontKey=f"{{{str(_FONT_KEY).upper()}}}"))
            face.set(qn("r:id"), f"rId{number}")
        listing = etree.tostring(w("fonts", font), encoding="UTF-8", standalone=True)
        table = Part(PackURI("/word/fontTable.xml"), CONTENT_TYPE.WML_FONT_TABLE, listing, main.package)
        for key, part in faces.items():
            table.rels.add_relationship(RELATIONSHIP_TYPE.FONT, part, key)
        main.relate_to(table, RELATIONSHIP_TYPE.FONT_TABLE)
