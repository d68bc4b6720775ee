-- | Give each missing value one of its sample's lowest: a protein is mostly missing because there
-- is too little of it. This is known as MinDet.

import "matrix"
import "numbers"
import "parts"
import "ranking/select"

module low (R: float) = {
  -- | Whether any sample has a value for each of the `d` features.
  def seen (d: i64) (x: matrix R.t) : [d]bool =
    let is_missing i j = R.isnan x.values[i * d + j]
    in in_order d (\j -> (loop i = 0 while i < x.samples && is_missing i j do i + 1) < x.samples)

  -- | `x`, which is not held as codes, with the 1% quantile of a sample's values in the place of
  -- its NaNs. Features that are not `wanted` keep theirs.
  --
  -- **Work:** O(samples * d). **Span:** O(d).
  #[noinline]
  def fill [d] (wanted: [d]bool) (x: matrix R.t) : matrix R.t =
    plain (in_parallel x.samples (\i ->
      -- The matrix has d features.
      let sample = in_order d (\j -> R.to_f64 (#[unsafe] x.values[i * d + j]))
      let last = i64.max 0 (count d (\j -> !(f64.isnan sample[j])) - 1)
      let around = ranked_at [last // 100, ceil_div last 100] sample
      let value l = sample[i64.u32 around[l]]
      let floor = between (value 0) (value 1) (f64.i64 (last %% 100) / 100)
      in in_order d (\j -> R.f64 (if f64.isnan sample[j] && wanted[j] then floor else sample[j]))))
}
