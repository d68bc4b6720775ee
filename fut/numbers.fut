-- | Arithmetic and small loops that several steps share.

import "linalg/lanes"
import "parts"

-- | One instance for all, since each is compiled apart.
module Sums = sums f64

-- | What `log2 = true` does to a value.
def log2_plus_one (x: f64) = f64.log2 (x + 1)

def is_finite (x: f64) = f64.abs x < f64.inf

-- | How many of 0 to `n - 1` pass the `test`.
def count (n: i64) (test: i64 -> bool) : i64 = fold (+) 0 n (\i -> i64.bool (test i))

-- | Combine `f 0` to `f (n - 1)` in eight interleaved totals: one alone would wait for each step.
#[inline]
def in_lanes (op: f64 -> f64 -> f64) (neutral: f64) (n: i64) (f: i64 -> f64) : f64 =
  let totals = loop totals = Eight.build (\_ -> neutral) for q < n >> 3 do
                 Eight.combine op totals (Eight.build (\lane -> f (8 * q + lane)))
  in fold op (Eight.across op totals) (n & 7) (\i -> f ((n & -8) + i))

#[inline]
def sum_of (n: i64) (f: i64 -> f64) : f64 = in_lanes (+) 0 n f

#[inline]
def sum_of_squares (n: i64) (f: i64 -> f64) : f64 = sum_of n (\i -> let x = f i in x * x)

-- | Unlike `f64.max`, this is one instruction. It keeps `a` if `b` is NaN.
#[inline]
def larger (a: f64) (b: f64) = if b > a then b else a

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
