"""The evidence as an Excel workbook: every table in full, and the numbers behind every chart."""
