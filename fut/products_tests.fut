import "gram"
import "matrix"
import "precision"

module G = gram double

def counting (n: i64) (m: i64) = tabulate_2d n m (\i j -> f64.i64 ((7 * i + 3 * j * j) % 11 - 5))

def plainly [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a

def same [n] [m] (a: [n][m]f64) (b: [n][m]f64) = and (map2 (==) (flatten a) (flatten b))

-- Sizes that are no whole tiles or strips. The sums are whole numbers, and so exact.
-- ==
-- entry: matmul gram_matrix
-- input { 1i64 1i64 } output { true }
-- input { 7i64 9i64 } output { true }
-- input { 10i64 3i64 } output { true }
entry matmul n m =
  let (a, b) = (counting n m, counting m n)
  in same (G.matmul a b) (plainly a b)

entry gram_matrix n m =
  let x = counting n m
  let agrees [s] wide (expected: [s][s]f64) =
    let (rows, layout) = G.gram {x = plain x, centre = replicate m 0, weight = replicate m 1, wide}
    in same (tabulate_2d s s (\i j -> rows[i * layout.row + j])) expected
  in agrees false (plainly (transpose x) x) && agrees true (plainly x (transpose x))
