-- | Each feature's mean and standard deviation, in one pass.
--
-- Sums are of differences from the first sample, in float64. Large offsets therefore cancel before
-- anything is squared, and a constant feature has exactly its value as mean and 0 as deviation.

import "matrix"
import "parts"
import "precision"

-- | The power of two that brings `x` near 1, or as near as a factor of `limit` does.
def unit_for (limit: f64) (x: f64) : f64 =
  if x > 0 then f64.ldexp 1 (i32.f64 (f64.floor (-(f64.log2 (f64.max x (1 / limit)))))) else 1

-- | The mean and deviation of one feature in two groups of samples, from those of each group.
def pooled (m: f64, mean_a: f64, deviation_a: f64) (n: f64, mean_b: f64, deviation_b: f64)
           : (f64, f64) =
  let shift = mean_b - mean_a
  let share count = f64.sqrt (count / (m + n - 1))
  let within = f64.hypot (deviation_a * share (m - 1)) (deviation_b * share (n - 1))
  in (mean_a + shift * (n / (m + n)), f64.hypot within (shift * share (m * n / (m + n))))

module moments (P: precision) = {
  local module S = sums f64

  -- | Features summed together: their sums, origins and weights fit in the first-level cache.
  local def stretch = 512i64

  -- | Rows added up in registers before the sums are stored.
  local def sweep = 4i64

  -- | Fewer values than this are not worth a part of their own.
  local def least_values = 32768i64

  -- | For each feature, the sums of `(x - origin) * weight`, of its magnitude and of its square.
  local
  #[noinline]
  def power_sums [v] [l] [h] [d] (x: matrix P.t [v] [l] [h]) (origin: [d]P.t) (weight: [d]P.t)
                 : [d](f64, f64, f64) =
    let stretches = ceil_div d stretch
    let bands = ceil_div (parts_for (x.samples * d) least_values) stretches
    let size = ceil_div x.samples bands
    let part p =
      let (band, s) = (p // stretches, p %% stretches)
      let rows = piece x.samples size band
      -- `piece` keeps the rows and the features within x.
      in #[unsafe] reading x (\value ->
           loop sums = replicate (3 * stretch) 0f64 for q < ceil_div rows sweep do
             loop sums for j < piece d stretch s do
               let feature = s * stretch + j
               -- Rows past the end read the first sample, which differs from the origin by 0.
               let row i = if q * sweep + i < rows then band * size + q * sweep + i else 0
               let y i = P.(to_f64 ((value (row i) feature - origin[feature]) * weight[feature]))
               let (a, b, c, e) = (y 0, y 1, y 2, y 3)
               let add f = (f a + f b) + (f c + f e)
               let sums[j] = sums[j] + add id
               let sums[stretch + j] = sums[stretch + j] + add f64.abs
               in sums with [2 * stretch + j] = sums[2 * stretch + j] + add (\y -> y * y))
    let total = S.add_rows (unflatten (flatten (in_parallel (bands * stretches) part)
                                       |> sized (bands * (stretches * (3 * stretch)))))
    in tabulate d (\j ->
         let at power = total[(j // stretch * 3 + power) * stretch + j %% stretch]
         in (at 0, at 1, at 2))

  -- | Means and deviations (over n - 1), both NaN for a feature with a missing value.
  #[noinline]
  def moments [v] [l] [h] (x: matrix P.t [v] [l] [h]) (d: i64) : ([d]f64, [d]f64) =
    let ones = replicate d (P.i64 1)
    let origin = reading x (\value -> in_order d (value 0))
    let sums = power_sums x origin ones
    -- Squares of 1e200 or 1e-200 leave float64's range, so such features are summed again, scaled.
    let extreme (_, size, _) = size > 1e140 || (size > 0 && size < 1e-120)
    let (weight, sums) =
      if fold (||) false d (\j -> extreme sums[j])
      then let weight = each (\(_, size, _) -> P.f64 (unit_for 1e300 (f64.min size 1e308))) sums
           in (weight, power_sums x origin weight)
      else (ones, sums)
    let n = f64.i64 x.samples
    let moment origin weight (sum, _, squares) =
      let spread = squares - sum * sum / n
      let variance = if spread < 0 then 0 else spread / f64.max 1 (n - 1)
      in (P.to_f64 origin + sum / n / P.to_f64 weight, f64.sqrt variance / P.to_f64 weight)
    in unzip (map3 moment origin weight sums)
}
