"""The Entries panel: a table that sorts, filters and edits like a spreadsheet."""
