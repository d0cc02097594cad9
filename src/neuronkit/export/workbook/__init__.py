"""A model as an Excel workbook."""
