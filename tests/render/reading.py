"""Reads written documents back, as a user would see them."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import tinyhtml5
from pypdf import PdfReader

import validator


class Documents(NamedTuple):
    source: str
    html: Element
    pdf: PdfReader
    pages: list[str]


def documents(results, directory):
    validator.Dossier(results).write(directory)
    source = (directory / "dossier.html").read_text(encoding="utf-8")
    pdf = PdfReader(directory / "dossier.pdf")
    return Documents(source, parsed(source), pdf, [" ".join(page.extract_text().split()) for page in pdf.pages])


def parsed(source):
    return tinyhtml5.parse(source, namespace_html_elements=False)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def first_pages(pdf):
    """The page, counted from 1, of each top-level bookmark."""
    return {
        mark.title.strip(): pdf.get_destination_page_number(mark) + 1 for mark in pdf.outline if isinstance(mark, dict)
    }
