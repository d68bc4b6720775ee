-- Particles on a ring that push each other apart. It has two scaling faults to find.
-- ==
-- "small" random input { 4i64 [500]f64 }
-- "large" random input { 6i64 [3000]f64 }

def distance (a: f64) (b: f64) = f64.min (f64.abs (a - b)) (1 - f64.abs (a - b))

-- The push on each particle from 64 of the others.
def forces [n] (xs: [n]f64) : [n]f64 =
  tabulate n (\i -> loop f = 0 for k < 64 do f + f64.sin (2 * f64.pi * (xs[i] - xs[(i + k) % n])))

-- Each pair counts once, so late particles have more to do than early ones.
def energy [n] (xs: [n]f64) : f64 =
  f64.sum (tabulate n (\i -> loop e = 0 for j < i do e + 1 / (0.01 + distance xs[i] xs[j])))

-- Each draw depends on the last, so one thread makes them all.
def jitter (draws: i64) (seed: f64) : f64 =
  loop x = f64.abs (f64.sin seed) for _draw < draws do 3.99 * x * (1 - x)

entry main [n] (steps: i64) (start: [n]f64) : [n]f64 =
  loop xs = start for _step < steps do
    let shake = jitter (200 * n) (energy xs)
    in map2 (\x f -> (x + 1e-4 * f + 1e-3 * shake) % 1) xs (forces xs)
