"""Scientific names: the parser, placeholders and checklists."""
