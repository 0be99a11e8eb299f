"""Controllers for the File menu: opening data, saving projects, exporting, and comparing with other files."""
