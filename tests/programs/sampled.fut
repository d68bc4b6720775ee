-- Programs that spend nearly all their time on one line. The tests know these lines by number.

def cheap (x: f64) = 0.5 * x + 0.1

def costly (steps: i64) (x: f64) =
  loop x for _i < steps do 3.7 * x * (1 - x)

def wavy (steps: i64) (x: f64) =
  loop x for _i < steps do f64.sin (x + 1)

entry costs (n: i64) (steps: i64) =
  f64.sum (tabulate n (\i -> cheap (costly steps (1 / f64.i64 (i + 2)))))

entry waves (n: i64) (steps: i64) =
  f64.sum (tabulate n (\i -> cheap (wavy steps (f64.i64 i))))

-- The workers idle while one thread loops.
entry alone (steps: i64) =
  costly steps (1 / f64.sum (tabulate 1000 (\i -> f64.sin (f64.i64 i) + 1)))

entry shuffled [m] [n] (steps: i64) (rows: [m][n]f64) =
  tabulate 2 (\t -> loop own = copy rows for i < steps do
    own with [i % m] = rows[(i + t) * 7 % m])

entry crowded (n: i64) (bins: i64) =
  hist (+) 0 bins (tabulate n (\i -> i & 1)) (replicate n 1f64)

entry filled (n: i64) = tabulate n (\i -> i * i)

entry failing (xs: []f64) (i: i64) = xs[i]

entry regrown (steps: i64) =
  loop xs = [1i64] for i < steps do
    replicate (i % 5 + 1) (xs[0] + 1) with [i % 5] = i
