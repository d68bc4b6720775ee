"""The quickest script for the command's job: `python -m benchmarks.command_peer MATRIX K DIR`.

It writes only the scores and the loadings.
"""

import sys

import polars as pl

from benchmarks.peers import expert

if __name__ == "__main__":
    matrix, k, directory = sys.argv[1:]
    table = pl.read_csv(matrix, separator="\t", infer_schema_length=1000)
    features, values = table.to_series(0), table.drop(table.columns[0])
    scores, components = expert(values.to_numpy(order="fortran").T, int(k))
    names = [f"PC{number}" for number in range(1, int(k) + 1)]
    for name, ids, numbers in (
        ("scores", pl.Series("sample", values.columns), scores),
        ("loadings", features, components.T),
    ):
        written = pl.DataFrame(numbers, names, orient="row").insert_column(0, ids)
        written.write_csv(f"{directory}/{name}.tsv", separator="\t")
