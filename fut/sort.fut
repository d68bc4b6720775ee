-- | Sort one sample: sequential, stable, and in linear time whatever the values are.
--
-- Values are rounded to short keys and radix-sorted on those. The few that share a key are put
-- right by insertion. A short run of them is sorted by comparing all its pairs. A long one is sorted
-- again on keys cut from the values' own bits, which uses up at least a dozen of the 64 each time.

import "parts"
import "radix"

-- | How far insertion moves a value before its run is left to `sort_runs` instead.
local def longest_move = 4i64

-- | Runs still to be sorted, as a stack of (start, end) and its height. They never overlap.
local type runs [r] = ([r](i64, i64), i64)

local def no_runs (n: i64) = (buffer (n // longest_move + 1) (0i64, 0i64), 0i64)

-- | Finish sorting `values[start:end]`, which is in order of `key`, or else push the runs that
-- are too disordered for insertion. `order` moves with `values`.
local
def settle [d] [r] (key: f64 -> u32) (start: i64) (end: i64)
                   (values: *[d]f64) (order: *[d]u32) ((runs, height): *runs [r])
           : (*[d]f64, *[d]u32, *runs [r]) =
  -- Every index is checked against start or end first, and a pushed run is over longest_move long.
  #[unsafe]
  let next_descent (values: [d]f64) i = loop i while i < end && values[i - 1] <= values[i] do i + 1
  let (values, order, runs, height, _) =
    loop (values, order, runs, height, i) =
           (values, order, runs, height, next_descent values (start + 1))
    while i < end do
      let (value, position) = (values[i], order[i])
      let stop = i64.max start (i - longest_move)
      let (values, order, j) =
        loop (values, order, j) = (values, order, i) while j > stop && values[j - 1] > value do
          (values with [j] = values[j - 1], order with [j] = order[j - 1], j - 1)
      let (values, order) = (values with [j] = value, order with [j] = position)
      in if j == start || values[j - 1] <= value
         then let i = next_descent values (i + 1)
              in (values, order, runs, height, i)
         else let first = loop j while j > start && key values[j - 1] == key value do j - 1
              let last = loop i while i < end && key values[i] == key value do i + 1
              let i = next_descent values last
              in (values, order, runs with [height] = (first, last), height + 1, i)
  in (values, order, (runs, height))

-- | An integer that orders as the value does, with -0.0 equal to 0.0.
local
def ordered_bits (x: f64) : u64 =
  let bits = i64.u64 (f64.to_bits x)
  let sign = bits >> 63
  in u64.i64 (((bits & i64.highest) ^ sign) - sign) ^ (1 << 63)

-- | Up to this length, comparing every pair without a branch beats the radix sort.
local def short_run = 96i64

local
#[inline]
def sort_short [d] (start: i64) (n: i64) (values: *[d]f64) (order: *[d]u32) : (*[d]f64, *[d]u32) =
  -- A value with r smaller ones and t equal ones before it goes to place r + t, which is under n.
  #[unsafe]
  let (held, positions) =
    loop (held, positions) = (replicate short_run f64.inf, buffer short_run 0u32) for i < n do
      (held with [i] = values[start + i], positions with [i] = order[start + i])
  let (values, order, _) =
    loop (values, order, equal) = (values, order, replicate short_run 0u8) for i < n do
      -- Whole vectors, so that there is no scalar tail.
      let smaller = fold (+) 0 ((n + 15) & -16) (\j -> i64.bool (held[j] < held[i]))
      let place = start + smaller + i64.u8 equal[smaller]
      let equal[smaller] = equal[smaller] + 1
      in (values with [place] = held[i], order with [place] = positions[i], equal)
  in (values, order)

local
#[inline]
def sort_long [d] [r] (start: i64) (n: i64) (values: *[d]f64) (order: *[d]u32) (runs: *runs [r])
              : (*[d]f64, *[d]u32, *runs [r]) =
  -- The run lies within the arrays, and `radix_order` gives a permutation of its positions.
  #[unsafe]
  let (least, most) =
    loop (least, most) = (u64.highest, 0) for i < n do
      let bits = ordered_bits values[start + i]
      in (u64.min least bits, u64.max most bits)
  let digits = digits_for n
  let shift = u32.max (bit_length (most - least)) (key_bits digits) - key_bits digits
  let key x = u32.u64 ((ordered_bits x - least) >> u64.u32 shift)
  -- Loops, because a `tabulate` in a function that is not inlined can become a task of its own.
  let keys = loop keys = buffer n 0 for i < n do keys with [i] = key values[start + i]
  let (moves, _) = radix_order digits n keys (buffer n 0)
  let from i = start + i64.u32 moves[i]
  let (moved_values, moved_order) =
    loop (moved_values, moved_order) = (buffer n 0, buffer n 0) for i < n do
      (moved_values with [i] = values[from i], moved_order with [i] = order[from i])
  in settle key start (start + n) (values with [start:start + n] = moved_values)
            (order with [start:start + n] = moved_order) runs

-- | Sort every run on the stack, and the runs that this leaves.
local
#[noinline]
def sort_runs [d] [r] (values: *[d]f64) (order: *[d]u32) (runs: *runs [r])
              : (*[d]f64, *[d]u32, *runs [r]) =
  loop (values, order, (runs, height)) = (values, order, runs) while height > 0 do
    let (start, end) = runs[height - 1]
    in if end - start > short_run then sort_long start (end - start) values order (runs, height - 1)
       else let (values, order) = sort_short start (end - start) values order
            in (values, order, (runs, height - 1))

-- | The positions of `xs`, which has no NaN, in ascending order of value.
#[noinline]
def ascending [d] (xs: [d]f64) : [d]i64 =
  let (runs, _) = no_runs d
  let positions = loop positions = buffer d 0 for i < d do positions with [i] = u32.i64 i
  let (_, order, _) = sort_runs (copy xs) positions (runs with [0] = (0, d), 1)
  in loop out = buffer d 0 for i < d do out with [i] = i64.u32 order[i]

-- | How many values are looked at to choose the range of the keys.
local def probes = 15i64

-- | A centre, and a distance from it within which most values lie. Outliers do not move them.
local
def bulk (n: i64) (value: i64 -> f64) : (f64, f64) =
  -- Insertion keeps j between 0 and i.
  #[unsafe]
  let seen =
    loop seen = buffer probes 0f64 for i < probes do
      let x = value ((2 * i + 1) * n // (2 * probes))
      let x = if f64.abs x < f64.inf then x else 0
      let (seen, j) = loop (seen, j) = (seen, i) while j > 0 && seen[j - 1] > x do
                        (seen with [j] = seen[j - 1], j - 1)
      in seen with [j] = x
  let (low, high) = (seen[2] / 2, seen[probes - 3] / 2)
  in (low + high, high - low)

-- | The keys cover this many times the bulk's width: five deviations each way, for normal data.
local def reach = 5f64

-- | Keys spread evenly over the bulk, with the tails, and NaN, in the first and last.
local
def linear_key (digits: digits) ((centre, distance): (f64, f64)) : f64 -> u32 =
  let half = f64.u32 (1 << (key_bits digits - 1))
  let slope = f64.min 1e300 (half / reach / distance)
  in \x ->
       let y = (x - centre) * slope
       let y = if y < half - 1 then y else half - 1
       let y = if y > -half then y else -half
       -- Adding 2 ** 52 leaves the rounded integer in the low bits, and vectorises.
       in u32.u64 (f64.to_bits (y + (2 ** 52 + half)))

-- | Sort `value 0` to `value (d - 1)` into `values`, and their positions into `order`. NaN is taken
-- for infinity. `spare` is working space.
def sort_into [d] (value: i64 -> f64) (values: *[d]f64) (order: *[d]u32) (spare: *[d]u32)
              : (*[d]f64, *[d]u32, *[d]u32) =
  -- `radix_order` gives a permutation of 0 to d - 1.
  #[unsafe]
  let digits = digits_for d
  let key = linear_key digits (bulk d value)
  let keys = loop keys = order for i < d do keys with [i] = key (value i)
  let (order, spare) = radix_order digits d keys spare
  let values =
    loop values for i < d do
      let x = value (i64.u32 order[i])
      in values with [i] = if x < f64.inf then x else f64.inf
  let (values, order, runs) = settle key 0 d values order (no_runs d)
  let (values, order, _) = sort_runs values order runs
  in (values, order, spare)
