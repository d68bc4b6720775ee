import "../basis"
import "../matrix"
import "../precision"
import "centred"
import "gram"

module Centred = centred double
module Gram = gram double

def counting (n: i64) (m: i64) = tabulate_2d n m (\i j -> f64.i64 ((7 * i + 3 * j * j) % 11 - 5))

def plainly [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a

def same [n] [m] (a: [n][m]f64) (b: [n][m]f64) = and (map2 (==) (flatten a) (flatten b))

-- Sizes that are no whole tiles or strips. The sums are whole numbers, and so exact.
-- ==
-- entry: matmul with_the_data
-- input { 1i64 1i64 } output { true }
-- input { 7i64 9i64 } output { true }
-- input { 10i64 3i64 } output { true }
entry matmul n m =
  let (a, b) = (counting n m, counting m n)
  in same (double.products.matmul a b) (plainly a b)

entry with_the_data n d =
  let x = counting n d
  let stored = plain (map (map (\y -> y / 2 + 3)) x)
  let a = {x = stored, centre = replicate d 3, weight = replicate d 2, wide_registers = n > d}
  let of_features = Gram.gram true n d (Centred.feature_strips a)
  let of_samples = Gram.gram false d n (flip (Centred.sample_strips a))
  let (vectors, weights) = (counting 2 d, counting 2 n)
  let (sums, squares) = Centred.combinations a n 2 (double.products.rows n (flatten weights))
  let strip = counting (i64.min n d) 8
  let short_gram = if n <= d then plainly x (transpose x) else plainly (transpose x) x
  let m = length strip
  in same of_features (plainly (transpose x) x)
     && same of_samples (plainly x (transpose x))
     && same (Centred.scores a n 2 vectors) (plainly x (transpose vectors))
     && same (tabulate 2 (\i -> from_blocks d sums.size 0 (entry_of sums 2 i))) (plainly weights x)
     && and (map2 (\row square -> f64.sum (map (** 2) row) == square) x squares)
     && same (unflatten (Centred.gram_times a (flatten strip)) :> [m][8]f64)
             (plainly (short_gram :> [m][m]f64) (strip :> [m][8]f64))
