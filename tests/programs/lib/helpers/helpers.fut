-- A library, as `futhark pkg` would place one.

def applied (f: f64 -> f64) (xs: []f64) =
  map (\x -> f (x + 1)) xs

def padded (n: i64) (x: f64) =
  opaque (replicate n x)
