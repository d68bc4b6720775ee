import "../fut/precision"

entry tiled [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) = double.products.matmul a b

entry plain [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a
