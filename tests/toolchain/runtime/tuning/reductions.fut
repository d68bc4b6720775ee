-- A `map` of rows gives a reduce inside a task, and a single row gives one that is shared out.

entry sums (rows: [][]f32) = map f32.sum rows
entry sum (xs: []f32) = f32.sum xs
entry products (rows: [][]f64) = map (\row -> f64.product (map (\x -> x / (x + 1e-3)) row)) rows

entry extremes (rows: [][]f32) =
  unzip3 (map (\row -> (f32.minimum row, f32.maximum row, f32.sum row)) rows)

entry highest (neutral: f64) (xs: []f64) = reduce f64.max neutral xs

entry counted (xs: []f32) =
  reduce (\(a, m) (b, n) -> (b + a, m + n)) (0, 0i64) (map (\x -> (x, i64.bool (x > 0))) xs)

entry folded (rows: [][]f32) = map (foldl (+) 0) rows
entry looped (rows: [][]f32) = map (\row -> loop sum = 0 for x in row do sum + x) rows
entry scanned (rows: [][]f32) = map (\row -> last (scan (+) 0 row)) rows

-- The sum keeps its order, so its rounding errors, which are added up beside it, are the true ones.
def two_sum (a: f32, lost_a: f32) (b: f32, lost_b: f32) =
  let sum = a + b
  let part = sum - a
  in (sum, lost_a + (lost_b + ((a - (sum - part)) + (b - part))))

entry compensated (rows: [][]f32) = map (\row -> (reduce two_sum (0, 0) (map (\x -> (x, 0)) row)).1) rows
