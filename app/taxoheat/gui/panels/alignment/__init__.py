"""The Alignment panel."""
