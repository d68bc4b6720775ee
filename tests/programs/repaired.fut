-- What some release of Futhark gets wrong on multicore, or cannot build.

entry scale (a: f16) (xs: []f16) = map (* a) xs
entry total (xs: []f16) = f16.sum xs
entry row_totals (a: f16) (rows: [][]f16) = map (\row -> f16.sum (map (* a) row)) rows

entry byte_bins [n] (m: i64) (bin: [n]i64) (xs: [n]i8) = hist (+) 0 m bin xs
entry flag_bins [n] (m: i64) (bin: [n]i64) (xs: [n]bool) = hist (!=) false m bin xs

def add_rows [w] (a: [w]i32) (b: [w]i32) : [w]i32 =
  loop sums = copy a for i < w do sums with [i] = sums[i] + b[i]

entry row_bins [n] [w] (m: i64) (bin: [n]i64) (rows: [n][w]i32) =
  hist add_rows (replicate w 0) m bin rows

entry counted_row_bins [n] (bin: [n]i64) (rows: [n][2]i32) =
  hist (\(i, a) (j, b) -> (i + j, add_rows a b)) (0i32, [0, 0]) 2 bin (map (\row -> (1, row)) rows)
  |> unzip

entry no_bins (rows: [3][2]i32) = hist add_rows [0, 0] 0 [0, 1, 2] rows

entry precise (x: f64) = (f64.nextafter x f64.inf, f64.copysign x (-1))

type~ bytes = {count: i32, values: []u8}
type~ wrapped = {inner: bytes, more: [](u64, i8)}
entry unsigned (w: wrapped) : wrapped = w

type figure = #circle f64 | #triangle ([3]f32) | #grid ([2][2]u8)
type~ labelled = {figure: figure, label: i32}
type path [n] = #point f32 | #line ([n]f32)

entry size (f: figure) : f64 =
  match f
  case #circle r -> r
  case #triangle sides -> f64.f32 (f32.sum sides)
  case #grid cells -> f64.u8 cells[1, 1]

entry sizes (fs: []figure) = map size fs
entry copies (n: i64) (l: labelled) : []figure = replicate n l.figure

entry dot [n] (weights: [n]f32) (p: path [n]) =
  match p
  case #point x -> x * f32.sum weights
  case #line xs -> f32.sum (map2 (*) weights xs)

entry stacked [n] [m] (xs: [][n][m]i32) (ys: [][n][m]i32) = xs ++ ys
