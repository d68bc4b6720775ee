"""Reading, step 2: where a grid's header, ids and values are, and which way it runs.

`declared`, `exported` and `plain` each give a `Layout`. Then `evidence` weighs its rows and its
columns, each an `Axis`.
"""
