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
def pooled (m: f64, mean_a: f64, deviation_a: f64) (n: f64, mean_b: f64, deviation_b: f64) : (f64, f64) =
  let (shift, degrees) = (mean_b - mean_a, m + n - 1)
  let within = f64.hypot (deviation_a * f64.sqrt ((m - 1) / degrees)) (deviation_b * f64.sqrt ((n - 1) / degrees))
  in (mean_a + shift * (n / (m + n)), f64.hypot within (shift * f64.sqrt (m * n / (m + n) / degrees)))

module moments (P: precision) = {
  local module M = matrix P
  local module S = sums f64

  -- | Features summed together: their three sums and the decoded rows fit in the first-level cache.
  local def stretch = 256i64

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
      let columns = {first = s * stretch, count = piece d stretch s}
      -- `piece` keeps the block within x, and its width within a stretch.
      let (sums, _) =
        #[unsafe]
        loop (sums, block) = (replicate (3 * stretch) 0f64, buffer (sweep * stretch) (P.i64 0))
        for q < ceil_div (piece x.samples size band) sweep do
          let rows = {first = band * size + q * sweep, count = piece (piece x.samples size band) sweep q}
          let block = M.decode x origin weight rows columns block
          let block = loop block for i in rows.count * columns.count..<sweep * columns.count do
                        block with [i] = P.i64 0
          let sums =
            loop sums for j < columns.count do
              let add f = fold (+) 0 sweep (\i -> f (P.to_f64 block[i * columns.count + j]))
              let sums[j] = sums[j] + add id
              let sums[stretch + j] = sums[stretch + j] + add f64.abs
              in sums with [2 * stretch + j] = sums[2 * stretch + j] + add (\y -> y * y)
          in (sums, block)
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
      let variance = if spread < 0 then 0 else spread / f64.max 1 (n - 1)
      in (P.to_f64 origin + sum / n / P.to_f64 weight, f64.sqrt variance / P.to_f64 weight)
    in unzip (map3 moment origin weight sums)
}
