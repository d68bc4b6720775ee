"""Expression files in, labelled tables out.

A table is read in three steps: `cells` turns bytes into cells, `layout` finds the header, the ids
and the values among them, and `tables` converts the values and settles what is data.
"""
