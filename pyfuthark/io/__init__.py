"""Expression files in, labelled tables out.

A table is read in three steps: `cells` turns bytes into cells, `layout` finds the header, the ids
and the samples among them, and `tables` turns that layout into numbers.
"""
