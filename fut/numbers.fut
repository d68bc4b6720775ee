-- | Arithmetic and small loops that several steps share.

import "parts"

-- | One instance for all, since each is compiled apart.
module Sums = sums f64

-- | What `log2 = true` does to a value.
def log2_plus_one (x: f64) = f64.log2 (x + 1)

def is_finite (x: f64) = f64.abs x < f64.inf

-- | How many of 0 to `n - 1` pass the `test`.
def count (n: i64) (test: i64 -> bool) : i64 = fold (+) 0 n (\i -> i64.bool (test i))

-- | `f 0 + ... + f (n - 1)`, as four interleaved sums: one alone would wait for each addition.
#[inline]
def sum_of (n: i64) (f: i64 -> f64) : f64 =
  let (a, b, c, d) =
    loop (a, b, c, d) = (0, 0, 0, 0) for q < n >> 2 do
      (a + f (4 * q), b + f (4 * q + 1), c + f (4 * q + 2), d + f (4 * q + 3))
  in fold (+) ((a + b) + (c + d)) (n & 3) (\i -> f ((n & -4) + i))

-- | The same for the squares of `f`.
#[inline]
def sum_of_squares (n: i64) (f: i64 -> f64) : f64 =
  let add sum i = let x = f i in f64.mad x x sum
  let (a, b, c, d) =
    loop (a, b, c, d) = (0, 0, 0, 0) for q < n >> 2 do
      (add a (4 * q), add b (4 * q + 1), add c (4 * q + 2), add d (4 * q + 3))
  in loop sum = (a + b) + (c + d) for i in (n & -4)..<n do add sum i

-- | The point at `fraction` of the way from `a` to `b`. It is finite if they are.
def between (a: f64) (b: f64) (fraction: f64) : f64 =
  if is_finite (b - a) then a + fraction * (b - a) else (1 - fraction) * a + fraction * b

-- | `value` linearly interpolated at point `i` of `points` spread evenly over its `n` entries.
def resample (value: i64 -> f64) (n: i64) (points: i64) (i: f64) : f64 =
  let position =
    if points == n then i
    else if points == 1 then f64.i64 (n - 1) / 2
    else i * f64.i64 (n - 1) / f64.i64 (points - 1)
  let below = i64.f64 position
  let fraction = position - f64.i64 below
  in if fraction == 0 then value below else between (value below) (value (below + 1)) fraction

-- | The power of two that brings `x` near 1, or as near as a factor of `limit` does.
def unit_for (limit: f64) (x: f64) : f64 =
  if x > 0 then f64.ldexp 1 (i32.f64 (f64.floor (-(f64.log2 (f64.max x (1 / limit)))))) else 1

-- | Fewer steps than this take less time than waking a thread for them.
local def least_steps = 8192i64

-- | `tabulate` for an `f` of a few operations: in parallel only if `n` is large.
def in_stretches 'a (n: i64) (f: i64 -> a) : [n]a =
  let parts = parts_for n least_steps
  let size = ceil_div n parts
  -- The last part is padded with its last element.
  let part p = in_order size (\i -> f (i64.min (n - 1) (p * size + i)))
  in take n (flatten (in_parallel parts part))

-- | Write `f 0` to `f (n - 1)` from place `first` on, which the caller has within `xs`. The
-- compiler would make a task of a slice's update.
#[inline]
def write 'a [c] (first: i64) (n: i64) (f: i64 -> a) (xs: *[c]a) : *[c]a =
  loop xs for i < n do let x = f i in #[unsafe] xs with [first + i] = copy x

-- | Those of 0 to `n - 1` that pass the `test`, ascending.
def positions (n: i64) (test: i64 -> bool) : []i64 =
  let (found, size) =
    loop (found, size) = (buffer n 0, 0) for i < n do
      (found with [size] = i, size + i64.bool (test i))
  in take size found
