import "dense"

def of_matrix [n] (k: i64) (a: [n][n]f64) = eigenpairs n k (\i j -> a[i, j])

-- ==
-- entry: eigenvalues
-- input { [[2.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 2.0]] }
-- output { [3.4142136, 2.0, 0.5857864] }
-- input { [[2.0, 1.0, 1.0], [1.0, 2.0, 1.0], [1.0, 1.0, 2.0]] } output { [4.0, 1.0, 1.0] }
-- input { [[0.0, 0.0], [0.0, 0.0]] } output { [0.0, 0.0] }
-- input { [[2.0, f64.nan], [f64.nan, 2.0]] } output { [f64.nan, f64.nan] }
entry eigenvalues [n] (a: [n][n]f64) = (of_matrix 1 a).0

-- More rows than a vector has lanes. Entry (i, j) is the lesser of i + 1 and j + 1.
-- ==
-- entry: are_exact
-- input { 11i64 } output { true }
entry are_exact (n: i64) =
  let a = tabulate_2d n n (\i j -> f64.i64 (1 + i64.min i j))
  let (values, vectors) = of_matrix n a
  let dot xs ys = f64.sum (map2 (*) xs ys)
  let is_pair value v = all (\i -> f64.abs (dot a[i] v - value * v[i]) < 1e-13) (iota n)
  in and (map2 (\value v -> is_pair value v && f64.abs (dot v v - 1) < 1e-14) values vectors)
