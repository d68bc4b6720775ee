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

module moments (P: precision) = {
  local module M = matrix P
  local module S = sums f64

  -- | Features summed together: their three sums and a decoded row fit in the first-level cache.
  local def stretch = 512i64

  -- | Fewer values than this are not worth a part of their own.
  local def least_values = 32768i64

  -- | For each feature, the sums of `(x - origin) * weight`, of its magnitude and of its square.
  #[noinline]
  local
  def power_sums [v] [l] [h] [d] (x: matrix P.t [v] [l] [h]) (origin: [d]P.t) (weight: [d]P.t)
                 : [d](f64, f64, f64) =
    let stretches = ceil_div d stretch
    let bands = ceil_div (parts_for (x.samples * d) least_values) stretches
    let size = ceil_div x.samples bands
    let part p =
      let (band, s) = (p // stretches, p %% stretches)
      let columns = {first = s * stretch, count = piece d stretch s}
      -- `piece` keeps the block within x, and its width within a stretch.
      let (sums, _) =
        #[unsafe]
        loop (sums, row) = (replicate (3 * stretch) 0f64, buffer stretch (P.i64 0))
        for i < piece x.samples size band do
          let row = M.decode x origin weight {first = band * size + i, count = 1} columns row
          let sums =
            loop sums for j < columns.count do
              let y = P.to_f64 row[j]
              let sums[j] = sums[j] + y
              let sums[stretch + j] = sums[stretch + j] + f64.abs y
              in sums with [2 * stretch + j] = sums[2 * stretch + j] + y * y
          in (sums, row)
      in sums
    let total = S.add_rows (unflatten (flatten (in_parallel (bands * stretches) part)
                                       |> sized (bands * (stretches * (3 * stretch)))))
    in tabulate d (\j ->
         let at power = total[(j // stretch * 3 + power) * stretch + j %% stretch]
         in (at 0, at 1, at 2))

  -- | Means and deviations (over n - 1), both NaN for a feature with a missing value.
  #[noinline]
  def moments [v] [l] [h] (x: matrix P.t [v] [l] [h]) (d: i64) : ([d]f64, [d]f64) =
    let (zeros, ones) = (replicate d (P.i64 0), replicate d (P.i64 1))
    let origin = M.decode x zeros ones {first = 0, count = 1} {first = 0, count = d} (copy zeros)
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
      let variance = if spread < 0 then 0 else spread / (n - 1)
      in (P.to_f64 origin + sum / n / P.to_f64 weight, f64.sqrt variance / P.to_f64 weight)
    in unzip (map3 moment origin weight sums)
}
