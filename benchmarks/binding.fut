entry add (a: i32) (b: i32) = a + b

entry first (xs: []f64) = xs[0]

entry doubled (xs: []f64) = map (* 2) xs

entry lookup (table: []f64) (keys: []i64) = map (\key -> table[key]) keys

entry ones (n: i64) = replicate n 1f64
