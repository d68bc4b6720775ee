import "../precision"
import "orthonormal"

module Orthonormal = orthonormal double

def dot xs ys = f64.sum (map2 (*) xs ys)

-- The first vector lies in the basis, the second is 0, and the fourth repeats the third. The new
-- vectors must be orthonormal, and span all four together with the basis.
-- ==
-- entry: dependent
-- input { 5i64 } output { true true }
entry dependent (m: i64) =
  let width = double.lanes.width
  let known = replicate m (1 / f64.sqrt (f64.i64 m))
  let element c i = if c == 0 then 3 else if c == 1 || c > 3 then 0 else f64.i64 (i * i)
  let strip = tabulate (m * width) (\i -> element (i % width) (i / width))
  let new = unflatten (Orthonormal.as_rows m 4 (Orthonormal.extend m known 1 0 4 strip))
  let basis = [known] ++ new
  let error = tabulate_2d 5 5 (\i j -> f64.abs (dot basis[i] basis[j] - f64.bool (i == j)))
  let outside c = let v = tabulate m (element c)
                  in dot v v - f64.sum (map (\q -> dot q v ** 2) (take (c + 2) basis))
  in (f64.maximum (flatten error) < 1e-14, all (\c -> f64.abs (outside c) < 1e-12) (iota 4))
