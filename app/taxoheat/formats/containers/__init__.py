"""Parsing workbooks and archives: selecting a sheet or member, and combining the members of one dataset."""
