entry add (a: i32) (b: i32) = a + b

entry first (xs: []f64) = xs[0]

entry doubled (xs: []f64) = map (* 2) xs

entry lookup (table: []f64) (keys: []i64) = map (\key -> table[key]) keys

entry ones (n: i64) = replicate n 1f64

type cell = #empty | #fuel f64
type~ world = {cells: []cell, step: i64}

entry start (n: i64) : world =
  {cells = tabulate n (\i -> if i == 0 then #empty else #fuel (f64.i64 i)), step = 0}

entry poke ({cells, step}: *world) (i: i64) : *world = {cells = cells with [i] = #empty, step}
