-- A program for each thing that the profiler looks for. Each `x` has a twin, `x_cured`, that
-- follows the profiler's advice and gives the same result. benchmarks/remedies.py races them.

-- Arithmetic that takes time in proportion to `rounds`, and cannot be optimised away.
def burn (rounds: i64) (seed: i64) : f64 =
  loop x = f64.i64 seed for _round < rounds do f64.sqrt (3 * x + 1)

def total (n: i64) (rounds: i64 -> i64) : f64 =
  f64.sum (map (\i -> burn (rounds i) i) (iota n))

-- Healthy: every iteration costs the same.
entry even (n: i64) : f64 = total n (const (n / 2))

-- Healthy: `steps` tasks, one after the other, of `n` equal iterations.
entry steady (steps: i64) (n: i64) : f64 =
  loop sum = 0 for step < steps do sum + total n (const (50 + step % 2))

-- imbalance: the second half of the iterations holds three quarters of the work.
entry triangle (n: i64) : f64 = total n id

entry triangle_cured (n: i64) : f64 =
  let interleaved k = if k % 2 == 0 then k / 2 else n - 1 - k / 2
  in f64.sum (tabulate n (\k -> let i = interleaved k in burn i i))

-- imbalance: three blocks do not divide among two threads.
def in_blocks (blocks: i64) (n: i64) : f64 =
  let block b = loop sum = 0 for i in b * n / blocks..<(b + 1) * n / blocks do sum + burn 100 i
  in f64.sum (tabulate blocks block)

entry thirds (n: i64) : f64 = in_blocks 3 n

entry thirds_cured (n: i64) : f64 = in_blocks 256 n

-- serial: a task, and then as much work again on one thread.
entry amdahl (n: i64) : f64 =
  let first = i64.f64 (total n (const n))
  in loop sum = 0 for i < n do sum + burn n (first + i)

entry amdahl_cured (n: i64) : f64 =
  let first = i64.f64 (total n (const n))
  in f64.sum (tabulate n (\i -> burn n (first + i)))

-- serial: one thread sets up and combines the parts of a reduction, each of which is a long row.
-- contention: those rows are in fresh memory, which the threads fault in.
entry means [n] [m] (rows: [n][m]f64) : [m]f64 =
  let add (count, sums) (count', sums') = (count + count', map2 (+) sums sums')
  let (count, sums) = reduce add (0, replicate m 0) (zip (replicate n 1) rows)
  in map (/ count) sums

entry means_cured [n] [m] (rows: [n][m]f64) : [m]f64 =
  map (\column -> f64.sum column / f64.i64 n) (transpose rows)

-- too_few_iterations: each is long, and `n` may be less than the threads.
entry lonely (n: i64) : [n]f64 =
  tabulate n (\row -> loop sum = 0 for i < 5000 do sum + burn 1000 (row + i))

entry lonely_cured (n: i64) : [n]f64 =
  tabulate n (\row -> f64.sum (tabulate 5000 (\i -> burn 1000 (row + i))))

-- From Futhark 0.25.35 a scan, with the map that is fused into it, is shared out in long blocks.
-- too_few_iterations: a short scan is one block.
entry fused_scan (n: i64) (rounds: i64) : [n]f64 = scan (+) 0 (tabulate n (burn rounds))

entry fused_scan_cured (n: i64) (rounds: i64) : [n]f64 =
  scan (+) 0 (opaque (tabulate n (burn rounds)))

def wave (i: i64) : f64 = f64.(exp (sin (log (2 + cos (i64 i)))))

-- contention: a long scan computes its map twice, if that has no loop in it.
entry long_scan (n: i64) : [n]f64 = scan (+) 0 (tabulate n wave)

entry long_scan_cured (n: i64) : [n]f64 = scan (+) 0 (opaque (tabulate n wave))

-- fine_grain: a task of 16 iterations, launched `steps` times.
entry crumbs (steps: i64) : [16]f64 =
  loop heat = map f64.i64 (iota 16)
  for _step < steps do
    tabulate 16 (\i -> (heat[i] + heat[(i + 1) % 16]) / 2)

entry crumbs_cured (steps: i64) : [16]f64 =
  loop heat = map f64.i64 (iota 16)
  for _step < steps do
    let first = heat[0]
    in loop heat for i < 16 do heat with [i] = (heat[i] + if i < 15 then heat[i + 1] else first) / 2

-- fine_grain: each ring is smoothed by its own run of small tasks.
def smooth [n] (steps: i64) (ring: [n]f64) : [n]f64 =
  loop ring for _step < steps do
    tabulate n (\i -> f64.sqrt (ring[i] + ring[if i == 0 then n - 1 else i - 1]))

entry rings [m] [n] (steps: i64) (all: [m][n]f64) : [m][n]f64 =
  loop done = copy all for k < m do done with [k] = smooth steps all[k]

entry rings_cured [m] [n] (steps: i64) (all: [m][n]f64) : [m][n]f64 = map (smooth steps) all

-- copy: it only moves data.
entry flip [n] [m] (matrix: [n][m]f64) : [m][n]f64 = transpose matrix

-- copy: a result is made in one layout and returned in another.
def cell (i: i64) (j: i64) : f64 = f64.i64 (i * j + i)

entry table (n: i64) : [n][n]f64 = transpose (opaque (tabulate_2d n n cell))

entry table_cured (n: i64) : [n][n]f64 = tabulate_2d n n (\j i -> cell i j)

-- copy: each step stores a padded array.
entry padded [n] (steps: i64) (xs: [n]f64) : [n]f64 =
  loop xs for _step < steps do
    let wide = opaque ([0] ++ xs)
    in tabulate n (\i -> (wide[i] + wide[i + 1]) / 2)

entry padded_cured [n] (steps: i64) (xs: [n]f64) : [n]f64 =
  loop xs for _step < steps do
    tabulate n (\i -> ((if i == 0 then 0 else xs[i - 1]) + xs[i]) / 2)

-- copy: the source has none, but the compiler copies all of `grid` for a read down a column.
def drain [n] (down: [n][n]f64 -> i64 -> i64 -> f64) (grid: [n][n]f64) : [n]f64 =
  let drained =
    loop grid = copy grid for row in 1..<i64.min n 40 do
      grid with [row] = tabulate n (\j -> loop flow = 0 for i < row do flow / 2 + down grid i j)
  in drained[i64.min n 40 - 1]

entry columns [n] (grid: [n][n]f64) : [n]f64 = drain (\grid i j -> grid[i, j]) grid

entry columns_cured [n] (grid: [n][n]f64) : [n]f64 =
  drain (\grid i j -> (flatten grid)[i * n + j]) grid

-- contention: differentiating a map makes every iteration add to `weights`' gradient atomically.
def loss [d] (weights: [d]f64) (i: i64) : f64 = (weights[i * i % d] - f64.i64 (i % 100)) ** 2

entry gradient [d] (n: i64) (weights: [d]f64) : [d]f64 =
  vjp (\w -> f64.sum (tabulate n (loss w))) weights 1

entry gradient_cured [d] (n: i64) (weights: [d]f64) : [d]f64 =
  let block b =
    let (first, end) = (b * n / 64, (b + 1) * n / 64)
    in vjp (\w -> f64.sum (map (loss w) (first..<end))) weights 1
  in map f64.sum (transpose (tabulate 64 block))

-- contention: with as many bins as values the threads share one histogram, and few bins are used.
entry hot_bins [n] (keys: [n]i64) : [4]f32 = take 4 (hist (+) 0 n keys (replicate n 1))

entry hot_bins_cured [n] (keys: [n]i64) : [4]f32 = hist (+) 0 4 keys (replicate n 1)

-- contention, in the allocator: every step makes a longer array.
entry growing (n: i64) (size: i64) : f64 =
  let ramp i = loop xs = [f64.i64 i] for k < size do xs ++ [f64.i64 k]
  in f64.sum (tabulate n (\i -> f64.sum (ramp i)))

entry growing_cured (n: i64) (size: i64) : f64 =
  let ramp i = loop xs = replicate (size + 1) (f64.i64 i) for k < size do xs with [k + 1] = f64.i64 k
  in f64.sum (tabulate n (\i -> f64.sum (ramp i)))

-- contention, where bandwidth is short: a large array is stored only to be read once.
entry stored (n: i64) : f64 = f64.sum (opaque (tabulate n f64.i64))

entry stored_cured (n: i64) : f64 = f64.sum (tabulate n f64.i64)

-- strided: each sum walks down a column of `b`.
entry product [n] [m] [p] (a: [n][m]f64) (b: [m][p]f64) : [n][p]f64 =
  map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a

entry product_cured [n] [m] [p] (a: [n][m]f64) (b: [m][p]f64) : [n][p]f64 =
  map (\row -> loop sums = replicate p 0 for k < m do map2 (\s x -> s + row[k] * x) sums b[k]) a

-- scalar_loop: a loop must add its terms in order.
entry spread (xs: []f64) : []f64 =
  map (\x -> loop sum = 0 for y in xs do sum + f64.abs (x - y)) xs

entry spread_cured (xs: []f64) : []f64 =
  map (\x -> f64.sum (map (\y -> f64.abs (x - y)) xs)) xs

-- scalar_loop: an index that comes from data is checked at every step.
def potential (distance: f64) (charge: f64) : f64 =
  let r = 1 + distance * distance
  in charge * (1 + r * (2 + r * (3 + r * (4 + r * 5))))

entry typed [k] (charges: [k]f64) (kinds: []i32) (xs: []f64) : []f64 =
  map (\x -> f64.sum (map2 (\y kind -> potential (x - y) charges[kind]) xs kinds)) xs

entry typed_cured [k] (charges: [k]f64) (kinds: []i32) (xs: []f64) : []f64 =
  let charge kind = #[unsafe] charges[i32.max 0 (i32.min (i32.i64 k - 1) kind)]
  in assert (k > 0) (map (\x -> f64.sum (map2 (\y kind -> potential (x - y) (charge kind)) xs kinds)) xs)

-- library: every row works out the same cosines.
entry windowed [n] [m] (rows: [n][m]f64) : [n]f64 =
  map (\row -> f64.sum (tabulate m (\j -> row[j] * f64.cos (f64.i64 j / f64.i64 m)))) rows

entry windowed_cured [n] [m] (rows: [n][m]f64) : [n]f64 =
  let window = opaque (tabulate m (\j -> f64.cos (f64.i64 j / f64.i64 m)))
  in map (\row -> f64.sum (map2 (*) row window)) rows

-- library: a power other than 2 is a call.
entry skew (xs: []f64) : f64 = f64.sum (map (** 3) xs)

entry skew_cured (xs: []f64) : f64 = f64.sum (map (\x -> x * x * x) xs)
