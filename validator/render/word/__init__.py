"""The dossier as a Word document to edit: named styles, live numbering and fields."""

from validator.render.word.dossier import word_document

__all__ = ["word_document"]
