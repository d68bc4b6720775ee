"""Expression files in, labelled tables out."""
