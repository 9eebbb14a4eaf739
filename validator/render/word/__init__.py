"""The dossier as a Word document to edit: named styles, live numbering and fields."""
