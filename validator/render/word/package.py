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
from validator.render.word.markup import Element, w

_FACES = {"embedRegular": fonts.FILES[400], "embedBold": fonts.FILES[400].with_name("SourceSansPro-Bold.ttf")}
_FONT_KEY = uuid.UUID("6d0551e2-5a45-4c6f-9b1d-0c7e3f8a2b94")
_OBFUSCATED_FONT = "application/vnd.openxmlformats-officedocument.obfuscatedFont"
_TEMPLATE_LEFTOVERS = ("/thumbnail", "/stylesWithEffects", "/customXml", "/extended-properties", "/fontTable")
_LONGEST_PROPERTY = 255


class Package:
    def __init__(self, language: str, width: float, colour: str) -> None:
        self.document = docx.Document()
        self._language = language
        self._pictures = count(1)
        main = self.document.part
        for links in (main.package.rels, main.rels):
            for key in [key for key, link in links.items() if link.reltype.endswith(_TEMPLATE_LEFTOVERS)]:
                del links[key]
        self.document.styles.element[:] = styles.style_sheet(language, width, colour)
        main.numbering_part.element[:] = styles.numbering()
        word_2013 = w("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)
        # Only a word processor knows where its pages break, so it is asked to work out the page numbers.
        self.document.settings.element[:] = [w("embedTrueTypeFonts"), w("updateFields"), w("compat", word_2013)]
        self._embed_typeface()

    def picture(self, image: bytes, description: str, width: float, height: float = math.inf) -> Element:
        """A run that holds the picture, as large as fits the width and height."""
        part = self.document.part
        link, found = part.get_or_add_image(io.BytesIO(image))
        size = found.scaled_dimensions(Pt(min(width, height * found.width / found.height)))
        inline = CT_Inline.new_pic_inline(next(self._pictures), link, found.filename, *size)
        inline.docPr.set("descr", description)
        inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        return w("r", w("drawing", inline))

    def running(self, header: Element, footer: Element) -> Iterator[Element]:
        """What a section needs to show these paragraphs on each of its pages."""
        main: Any = self.document.part
        for name, line, add in (("header", header, main.add_header_part), ("footer", footer, main.add_footer_part)):
            part, key = add()
            part.element[:] = [line]
            reference = w(f"{name}Reference", type="default")
            reference.set(qn("r:id"), key)
            yield reference

    def saved(self, body: Iterable[Element], outline: Outline, day: date) -> bytes:
        self.document.element.body[:] = body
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
        """In full, so that edits are set in it too. A reader that ignores it is pointed to a narrower one."""
        main, font = (
            self.document.part,
            w("font", w("altName", val="Calibri"), w("family", val="swiss"), name=styles.FAMILY),
        )
        faces = {}
        for at, (tag, path) in enumerate(_FACES.items(), 1):
            # The format masks the first 32 bytes of a font with its key, reversed.
            data = path.read_bytes()
            masked = bytes(one ^ mask for one, mask in zip(data, _FONT_KEY.bytes[::-1] * 2, strict=False)) + data[32:]
            faces[f"rId{at}"] = Part(PackURI(f"/word/fonts/font{at}.odttf"), _OBFUSCATED_FONT, masked, main.package)
            font.append(face := w(tag, fontKey=f"{{{str(_FONT_KEY).upper()}}}"))
            face.set(qn("r:id"), f"rId{at}")
        listing = etree.tostring(w("fonts", font), encoding="UTF-8", standalone=True)
        table = Part(PackURI("/word/fontTable.xml"), CONTENT_TYPE.WML_FONT_TABLE, listing, main.package)
        for key, part in faces.items():
            table.rels.add_relationship(RELATIONSHIP_TYPE.FONT, part, key)
        main.relate_to(table, RELATIONSHIP_TYPE.FONT_TABLE)
