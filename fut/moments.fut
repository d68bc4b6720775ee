-- | Each feature's mean and standard deviation, in one pass.
--
-- Sums are of differences from the first sample, in float64. Large offsets therefore cancel before
-- anything is squared, and a constant feature has exactly its value as mean and 0 as deviation.

import "matrix"
import "numbers"
import "parts"

-- | The deviation divides by n - 1. It is NaN if the feature has a missing value, and for no other
-- reason: where the values are too far apart for float64, it is infinite.
type moments [d] = {samples: i64, mean: [d]f64, deviation: [d]f64}

-- | The moments of two groups of samples together.
--
-- **Work** and **span:** O(d).
def pool [d] (a: moments [d]) (b: moments [d]) : moments [d] =
  let (m, n) = (f64.i64 a.samples, f64.i64 b.samples)
  let share count = f64.sqrt (count / (m + n - 1))
  let pooled j =
    let shift = b.mean[j] - a.mean[j]
    let within = f64.hypot (a.deviation[j] * share (m - 1)) (b.deviation[j] * share (n - 1))
    in if f64.isnan a.deviation[j] || f64.isnan b.deviation[j] then (f64.nan, f64.nan)
       else (a.mean[j] + shift * (n / (m + n)), f64.hypot within (shift * share (m * n / (m + n))))
  let (mean, deviation) = unzip (in_order d pooled)
  in {samples = a.samples + b.samples, mean, deviation}

-- | The most features summed together. Shorter stretches of a row end before the processor has
-- learnt to prefetch them.
local def longest_stretch = 1024i64

-- | Rows added up in registers before the sums are stored, which quarters the stores.
local def sweep = 4i64

-- | Fewer values than this take less time than waking a thread for them.
local def least_values = 32768i64

-- | Of one feature's differences: their sum, that of their magnitudes, and that of their squares.
local type power_sums = {sum: f64, size: f64, squares: f64}

-- | Whether differences of this total `size` may have squares outside float64's range.
local def is_extreme (size: f64) = size > 1e140 || (size > 0 && size < 1e-120)

local
def moments_of (n: f64) (origin: f64) (weight: f64) ({sum, size, squares}: power_sums) =
  let spread = squares - sum * sum / n
  -- A sum of magnitudes can overflow, but only a missing value makes it NaN.
  in if f64.isnan size then (f64.nan, f64.nan)
     else if !(is_finite spread) then (origin, f64.inf)
     else (origin + sum / n / weight, f64.sqrt (f64.max 0 spread / f64.max 1 (n - 1)) / weight)

module moments (R: float) = {
  -- | The power sums of `(x - origin) * weight` over some `rows` and `features`, as three stretches
  -- of `room` sums. `origin` is the first sample, and `weights` are empty if they are all 1.
  local
  #[noinline]
  def block_sums [w] (x: matrix R.t) (weights: [w]f64) (room: i64)
                 (rows: range) (features: range) : [3 * room]f64 =
    -- The caller has the rows and features within x, and the features within `room`.
    #[unsafe]
    let size = features.count
    let weight = in_order size (\j -> if w == 0 then 1 else weights[features.first + j])
    -- Row 0 of `held` is the origin, and the rest are a sweep's. Looking values up apart from
    -- summing them lets the sums vectorise. Rows past the end read the origin, and so add 0.
    let row q i = if i == 0 || q * sweep + i > rows.count then 0 else rows.first + q * sweep + i - 1
    let look_up q (held: *[]f64) =
      loop held for i in i64.bool (q > 0)...sweep do
        write_row R.to_f64 x (row q i) features (i * size) held
    let (sums, _) =
      loop (sums, held) = (replicate (3 * room) 0f64, buffer ((1 + sweep) * size) 0f64)
      for q < ceil_div rows.count sweep do
        let held = look_up q held
        in ( loop sums for j < size do
               let y i = (held[i * size + j] - held[j]) * weight[j]
               let (a, b, c, e) = (y 1, y 2, y 3, y 4)
               let add f = (f a + f b) + (f c + f e)
               let sums[j] = sums[j] + add id
               let sums[room + j] = sums[room + j] + add f64.abs
               let squares = f64.mad a a (b * b) + f64.mad c c (e * e)
               in sums with [2 * room + j] = sums[2 * room + j] + squares
           , held
           )
    in sums

  -- | Those sums over all samples, for one stretch of `room` features after another.
  local
  #[noinline]
  def all_sums [w] (x: matrix R.t) (weights: [w]f64) (room: i64) : []f64 =
    let stretches = ceil_div x.features room
    let bands = ceil_div (parts_for (x.samples * x.features) least_values) stretches
    let cut total = subrange (whole_range total)
    let parts = flatten (in_parallel (bands * stretches) (\p ->
      block_sums x weights room (cut x.samples (ceil_div x.samples bands) (p // stretches))
                 (cut x.features room (p %% stretches))))
    in if bands == 1 then parts
       else Sums.add_rows (unflatten (sized (bands * (stretches * (3 * room))) parts))

  -- | The moments of a matrix of `d` features, none of whose values is infinite.
  --
  -- **Work:** O(samples * d). **Span:** O(samples * d / most_parts + d).
  #[noinline]
  def moments (d: i64) (x: matrix R.t) : moments [d] =
    let room = i64.min d longest_stretch
    let sums_at (sums: []f64) j : power_sums =
      let at power = sums[j // longest_stretch * 3 * room + power * room + j %% longest_stretch]
      in {sum = at 0, size = at 1, squares = at 2}
    let sums = all_sums x [] room
    let (weights, sums) =
      if count d (\j -> is_extreme (sums_at sums j).size) == 0 then ([], sums)
      else let weights = in_order d (\j -> unit_for 1e300 (f64.min (sums_at sums j).size 1e308))
           in (weights, all_sums x weights room)
    let finish j =
      let origin = reading x (\value -> R.to_f64 (value 0 j))
      let weight = if null weights then 1 else weights[j]
      in moments_of (f64.i64 x.samples) origin weight (sums_at sums j)
    let (mean, deviation) = unzip (in_stretches d finish)
    in {samples = x.samples, mean, deviation}
}
