"""The dossier as numbered sections of worded and formatted parts, which any format can lay out."""
