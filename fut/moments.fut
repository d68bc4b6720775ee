-- | Each feature's mean and standard deviation, in one pass.
--
-- Sums are of differences from the first sample, in float64. Large offsets therefore cancel before
-- anything is squared, and a constant feature has exactly its value as mean and 0 as deviation.

import "linalg/lanes"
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
  let shift = sum / n / weight
  let deviation = f64.sqrt (larger 0 spread / larger 1 (n - 1)) / weight
  -- A sum of magnitudes can overflow, but only a missing value makes it NaN.
  in if f64.isnan size then (f64.nan, f64.nan)
     else if is_finite spread then (origin + shift, deviation) else (origin, f64.inf)

-- | Add a sweep's differences `y row feature`, of eight features from `first`, to their power sums.
local
#[inline]
def add_powers [s] (y: i64 -> i64 -> f64) (room: i64) (first: i64) (sums: *[s]f64) : *[s]f64 =
  -- The caller keeps the features within `room`.
  #[unsafe]
  let row i = Eight.build (\lane -> y i (first + lane))
  let (a, b, c, d) = (row 0, row 1, row 2, row 3)
  let total power (f: f64 -> f64) =
    let pair = Eight.combine (\p q -> f p + f q)
    in Eight.combine (+) (Eight.load sums (power * room + first))
                         (Eight.combine (+) (pair a b) (pair c d))
  let (sum, size, squares) = (total 0 id, total 1 f64.abs, total 2 (\y -> y * y))
  let sums = Eight.store (Eight.store sums (2 * room + first) squares) (room + first) size
  in Eight.store sums first sum

module moments (R: float) = {
  -- | The power sums of `(x - origin) * weight` over some `rows` and `features`, as three stretches
  -- of `room` sums. `origin` is the first sample, and `weights` are empty if they are all 1.
  local
  #[noinline]
  def block_sums [w] (x: matrix R.t) (weights: [w]f64) (room: i64)
                 (rows: range) (features: range) : [3 * room]f64 =
    -- The caller has the rows and features within x, and the features within `room`.
    #[unsafe]
    let last = features.count - 1
    let weight =
      in_order room (\j -> if w == 0 then 1 else weights[features.first + i64.min j last])
    in reading x (\value ->
         let at i j = R.to_f64 (value i (features.first + j))
         let origin = in_order room (\j -> at 0 (i64.min j last))
         let whole = features.count & -8
         in loop sums = replicate (3 * room) 0f64 for q < ceil_div rows.count sweep do
              -- Rows past the end read the origin, and so add 0.
              let row i = if q * sweep + i < rows.count then rows.first + q * sweep + i else 0
              let differences (feature: i64 -> i64) i j =
                (at (row i) (feature j) - origin[j]) * weight[j]
              let sums = loop sums for v < whole >> 3 do
                           add_powers (differences id) room (8 * v) sums
              in if whole > last then sums
                 else add_powers (differences (i64.min last)) room whole sums)

  -- | Those sums over all samples, for one stretch of `room` features after another.
  local
  def all_sums [w] (x: matrix R.t) (weights: [w]f64) (room: i64) : []f64 =
    let stretches = ceil_div x.features room
    let bands = ceil_div (parts_for (x.samples * x.features) least_values) stretches
    let cut total = subrange (whole_range total)
    let parts = flatten (in_parallel (bands * stretches) (\p ->
      block_sums x weights room (cut x.samples (ceil_div x.samples bands) (p // stretches))
                 (cut x.features room (p %% stretches))))
    in if bands == 1 then parts
       else Sums.add_rows (unflatten (sized (bands * (stretches * (3 * room))) parts))

  -- | Each feature's mean and deviation, and the size of its differences, by way of `weights`.
  local
  #[noinline]
  def weighted_moments [w] (d: i64) (x: matrix R.t) (weights: [w]f64) : ([d]f64, [d]f64, [d]f64) =
    let room = i64.min (round_up d 8) longest_stretch
    let sums = all_sums x weights room
    let finish s =
      -- `piece` keeps the features under d, and each stretch has three runs of `room` sums.
      #[unsafe]
      let (first, size) = (s * room, piece d room s)
      let origin = reading x (\value -> in_order size (\j -> R.to_f64 (value 0 (first + j))))
      in loop (mean, deviation, sizes) = (buffer room 0, buffer room 0, buffer room 0)
         for j < size do
           let at power = sums[3 * first + power * room + j]
           let weight = if null weights then 1 else weights[first + j]
           let (centre, spread) = moments_of (f64.i64 x.samples) origin[j] weight
                                             {sum = at 0, size = at 1, squares = at 2}
           in (mean with [j] = centre, deviation with [j] = spread, sizes with [j] = at 1)
    let (mean, deviation, sizes) = unzip3 (in_parallel (ceil_div d room) finish)
    in (take d (flat mean), take d (flat deviation), take d (flat sizes))

  -- | The moments of a matrix of `d` features, none of whose values is infinite.
  --
  -- **Work:** O(samples * d). **Span:** O(samples * d / most_parts + d).
  #[noinline]
  def moments (d: i64) (x: matrix R.t) : moments [d] =
    let (mean, deviation, sizes) = weighted_moments d x []
    let (mean, deviation, _) =
      if count d (\j -> is_extreme sizes[j]) == 0 then (mean, deviation, sizes)
      else weighted_moments d x (each (\size -> unit_for 1e300 (f64.min size 1e308)) sizes)
    in {samples = x.samples, mean, deviation}
}
