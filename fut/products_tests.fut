import "gram"
import "matrix"
import "parts"
import "precision"

module G = gram double

def counting (n: i64) (m: i64) = tabulate_2d n m (\i j -> f64.i64 ((7 * i + 3 * j * j) % 11 - 5))

def plainly [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a

-- Sizes that are no whole tiles or strips. The sums are whole numbers, and so exact.
-- ==
-- entry: matmul gram_matrix
-- input { 1i64 1i64 } output { true }
-- input { 7i64 9i64 } output { true }
-- input { 10i64 3i64 } output { true }
entry matmul n m = G.matmul (counting n m) (counting m n) == plainly (counting n m) (counting m n)

entry gram_matrix n m =
  let x = counting n m
  let agrees [s] wide (expected: [s][s]f64) =
    let (strips, _) = G.gram {x = plain x, centre = replicate m 0, weight = replicate m 1, wide}
    in tabulate_2d s s (G.in_strips strips (round_up s G.width)) == expected
  in agrees false (plainly (transpose x) x) && agrees true (plainly x (transpose x))
