import "band"

-- Row j holds the entries (j, j), (j + 1, j) and so on.
-- ==
-- entry: eigenvalues
-- input { [[2.0, -1.0], [2.0, -1.0], [2.0, 0.0]] } output { [3.4142136, 2.0, 0.5857864] }
-- input { [[2.0, 1.0, 1.0], [2.0, 1.0, 0.0], [2.0, 0.0, 0.0]] } output { [4.0, 1.0, 1.0] }
-- input { [[f64.nan, 1.0], [2.0, 0.0]] } error: converged
entry eigenvalues (lower: [][]f64) = (band_eigenpairs 1 lower).0

-- ==
-- entry: first_vector
-- input { [[2.0, 1.0, 1.0], [2.0, 1.0, 0.0], [2.0, 0.0, 0.0]] } output { [0.57735, 0.57735, 0.57735] }
entry first_vector (lower: [][]f64) = map f64.abs (band_eigenpairs 1 lower).1[0]
