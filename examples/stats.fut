-- Entry points that show how values cross between Python and Futhark.

-- | The mean of each row.
entry row_means [n] [m] (rows: [n][m]f64) : [n]f64 = map (\row -> f64.sum row / f64.i64 m) rows

type range = {low: f64, high: f64}

entry extent (xs: []f64) : range = {low = f64.minimum xs, high = f64.maximum xs}

entry clip ({low, high}: range) (xs: []f64) = map (f64.max low >-> f64.min high) xs

type shape = #circle f64 | #box f64 f64

entry square (side: f64) : shape = #box side side

entry area (s: shape) =
  match s
  case #circle radius -> f64.pi * radius ** 2
  case #box width height -> width * height

entry lookup (table: []f64) (keys: []i64) = map (\key -> table[key]) keys
