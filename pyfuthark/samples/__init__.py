"""Sample sheets: read from a file or a table, joined on id, and typed. See docs/sheets.md."""
