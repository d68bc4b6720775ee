-- | Rank every sample and average the sorted samples, with one sort a sample.

import "codes"
import "parts"
import "sort"
import "tally"

-- | `value` linearly interpolated at point `i` of `points` spread evenly over its `n` entries.
def resample (value: i64 -> f64) (n: i64) (points: i64) (i: f64) : f64 =
  let position =
    if points == 1 then f64.i64 (n - 1) / 2 else i * f64.i64 (n - 1) / f64.i64 (points - 1)
  let below = i64.f64 position
  let fraction = position - f64.i64 below
  in if fraction == 0 then value below
     else value below + fraction * (value (below + 1) - value below)

-- | What `log2 = true` does to a value.
def log2_plus_one (x: f64) = f64.log2 (x + 1)

-- | Take logarithms of the first `m` sorted values: one for each run of ties, which counts abound in.
local
def logarithms [d] (m: i64) (sorted: *[d]f64) : *[d]f64 =
  #[unsafe]
  let (sorted, _, _) =
    loop (sorted, previous, result) = (sorted, f64.nan, 0) for i < m do
      let x = sorted[i]
      let result = if x == previous then result else log2_plus_one x
      in (sorted with [i] = result, x, result)
  in sorted

-- | The code of each sorted position, of which the first `m` are observed. Ties come and go
-- unpredictably in real data, so both sweeps use masks rather than branches.
local
def position_codes [d] (m: i64) (sorted: [d]f64) (codes: *[d]u32) : *[d]u32 =
  -- m is at most d.
  #[unsafe]
  if m == d && fold (+) 0 (d - 1) (\i -> i64.bool (sorted[i] == sorted[i + 1])) == 0
  then loop codes for i < d do codes with [i] = u32.i64 i else
  let (codes, _) =
    loop (codes, first) = (codes with [0] = 0, 0) for i in 1..<i64.max 1 m do
      let first = i64.max first (i & -(i64.bool (sorted[i] > sorted[i - 1])))
      in (codes with [i] = u32.i64 first, first)
  let (codes, _, _) =
    loop (codes, last, first_of_next) = (codes, m - 1, m) for back < m do
      let i = m - 1 - back
      let first = i64.u32 codes[i]
      let last = i64.min last (if first == first_of_next then last else i)
      in (codes with [i] = u32.i64 (code_of_sum d (first + last)), last, first)
  in loop codes for i in m..<d do codes with [i] = u32.i64 (missing_code d)

-- | From a sample's tally, its sorted values and the code of each distinct one.
local
def runs_of [d] [u] (log2: bool) (distinct: [u]f64) (counts: [u]u32) (sorted: *[d]f64)
            : (*[d]f64, [u]u32) =
  -- The counts add up to d.
  #[unsafe]
  let order = ascending distinct
  let values = each (\i -> if log2 then log2_plus_one distinct[i] else distinct[i]) order
  let (sorted, codes, _, _) =
    loop (sorted, codes, r, first) = (sorted, buffer u 0u32, 0, 0) while r < u do
      -- Distinct values can have the same logarithm.
      let next = loop next = r + 1 while next < u && values[next] == values[r] do next + 1
      let end = fold (+) first (next - r) (\i -> i64.u32 counts[order[r + i]])
      let code = u32.i64 (code_of_sum d (first + end - 1))
      in ( loop sorted for i in first..<end do sorted with [i] = values[r]
         , loop codes for i in r..<next do codes with [order[i]] = code
         , next
         , end
         )
  in (sorted, codes)

module rank (R: float) = {
  local module S = sums f64

  -- | Fewer samples than this do not pay for their part's partial target.
  local def least_samples = 4i64

  -- | The `codes` of `x` and the mean of its sorted samples. `observed` counts each sample's values
  -- that are not NaN. It is 0 for a sample that cannot be normalised: one with an infinity, with a
  -- value outside the logarithm's domain, or left by missing values with fewer than two.
  #[noinline]
  def rank [n] [d] (log2: bool) (x: [n][d]R.t)
           : ?[h].{codes: codes [n * d] [h], observed: [n]i64, target: [d]f64} =
    let size = ceil_div n (parts_for n least_samples)
    let high_width = if needs_high d then d else 0
    -- A power of two: it keeps the sums from overflowing, and costs no digit.
    let share = f64.ldexp 1 (i64.clz n - 64)
    -- Indexed by row and column, x is apt to be copied into a layout that the compiler prefers.
    let values = flat x
    let part p =
      -- Samples are under n by `piece`, and `order` is a permutation of 0 to d - 1.
      #[unsafe]
      let (low, high, observed, sums, _, _, _) =
        loop (low, high, observed, sums, sorted, order, spare) =
               (buffer (size * d) 0u16, buffer (size * high_width) 0u16, buffer size 0i64,
                replicate d 0f64, buffer d 0f64, buffer d 0u32, buffer d 0u32)
        for row < piece n size p do
          let value j = R.to_f64 values[(p * size + row) * d + j]
          let store (low: *[]u16) (high: *[]u16) (feature: i64 -> i64) (code: i64 -> u32) =
            let place i = row * d + feature i
            in ( loop low for i < d do low with [place i] = u16.u32 (code i)
               , loop high for i < high_width do high with [place i] = u16.u32 (code i >> 16)
               )
          let (numbers, {distinct, counts}) = tally value order
          -- m counts the observed values, which sort first.
          let (low, high, sorted, m, order, spare) =
            if null distinct
            then let (sorted, order, spare) = sort_into value sorted numbers spare
                 let feature i = i64.u32 order[i]
                 let m = loop m = d while m > 0 && sorted[m - 1] == f64.inf do m - 1
                 let only_nan = fold (&&) true (d - m) (\i -> f64.isnan (value (feature (m + i))))
                 let sorted = if log2 then logarithms m sorted else sorted
                 let codes = position_codes m sorted spare
                 let (low, high) = store low high feature (\i -> codes[i])
                 in (low, high, sorted, if only_nan then m else 0, order, codes)
            else let (sorted, codes) = runs_of log2 distinct counts sorted
                 let (low, high) = store low high id (\j -> codes[i64.u32 numbers[j]])
                 in (low, high, sorted, d, numbers, spare)
          let usable = m >= i64.min 2 d && sorted[0] > -f64.inf
          let sums =
            if m == d
            then loop sums for i < d do sums with [i] = sums[i] + share * sorted[i]
            else loop sums for i < if usable then d else 0 do
                   sums with [i] = sums[i] + share * resample (\j -> sorted[j]) m d (f64.i64 i)
          in (low, high, observed with [row] = if usable then m else 0, sums, sorted, order, spare)
      in (low, high, observed, sums)
    let (low, high, observed, sums) = unzip4 (in_parallel (ceil_div n size) part)
    let total = S.add_rows sums
    in { codes = {low = take (n * d) (flatten low), high = take (n * high_width) (flatten high)}
       , observed = take n (flatten observed)
       , target = in_order d (\i -> total[i] / (share * f64.i64 n))
       }
}
