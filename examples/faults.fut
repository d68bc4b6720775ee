-- One entry point for each thing that the profiler looks for, and two that are healthy.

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

-- serial: a task, and then as much work again on one thread.
entry amdahl (n: i64) : f64 = burn (n * n) (i64.f64 (total n (const n)))

-- fine_grain: a task of 16 iterations, launched `steps` times.
entry crumbs (steps: i64) : [16]f64 =
  loop heat = map f64.i64 (iota 16)
  for _step < steps do
    tabulate 16 (\i -> (heat[i] + heat[(i + 1) % 16]) / 2)

-- too_few_iterations: each is long, and `n` may be less than the threads.
entry lonely (n: i64) : [n]f64 = map (burn 5_000_000) (iota n)

-- copy: it only moves data.
entry flip [n] [m] (matrix: [n][m]f64) : [m][n]f64 = transpose matrix
