-- | Give each missing value its feature's mean. A matrix that has any is never held as codes.

import "matrix"
import "parts"

-- | What to do about a missing value: refuse it, leave its feature out, give it the mean, or
-- give it a low value.
type missing = #raise | #drop | #mean | #low

-- | For each feature, how many values are observed, and their mean, or 0 if there are none.
type observed_means [d] = {counts: [d]f64, mean: [d]f64}

-- | Move a `mean` towards `other`, which is that of a `share` of all the values. This form cannot
-- overflow, and leaves the mean of equal values exact.
local
def towards (mean: f64) (other: f64) (share: f64) =
  let half_step = (other / 2 - mean / 2) * share
  in mean + half_step + half_step

-- | The means of two groups of samples together.
def pool_means [d] (a: observed_means [d]) (b: observed_means [d]) : observed_means [d] =
  let counts = in_order d (\j -> a.counts[j] + b.counts[j])
  let share j = b.counts[j] / f64.max 1 counts[j]
  in {counts, mean = in_order d (\j -> towards a.mean[j] b.mean[j] (share j))}

-- | What the missing values of each feature become. A feature that is never observed stays missing.
def fillings [d] ({counts, mean}: observed_means [d]) : [d]f64 =
  in_order d (\j -> if counts[j] == 0 then f64.nan else mean[j])

-- | Features averaged together: few, so that a tall matrix too has work for several threads.
local def stretch = 64i64

module missing (R: float) = {
  -- | **Work:** O(samples * d). **Span:** O(samples).
  #[noinline]
  def observed_means (d: i64) (x: matrix R.t) : observed_means [d] =
    let part s =
      -- `piece` keeps the features under d.
      #[unsafe]
      reading x (\value ->
        loop (counts, mean) = (replicate stretch 0, replicate stretch 0) for i < x.samples do
          loop (counts, mean) for j < piece d stretch s do
            let y = R.to_f64 (value i (s * stretch + j))
            let count = counts[j] + f64.bool (!(f64.isnan y))
            let moved = if f64.isnan y then mean[j] else towards mean[j] y (1 / count)
            in (counts with [j] = count, mean with [j] = moved))
    let (counts, mean) = unzip (in_parallel (ceil_div d stretch) part)
    in {counts = take d (flatten counts), mean = take d (flatten mean)}

  -- | `x` with its features' `fillings` in the place of NaN.
  --
  -- **Work:** O(samples * d). **Span:** O(d).
  #[noinline]
  def fill [v] [l] [h] [d] (fillings: [d]R.t) (x: sized_matrix R.t [v] [l] [h]) : matrix R.t =
    let filled i j = let y = x.values[i * d + j] in if R.isnan y then fillings[j] else y
    in if is_coded x then x else plain (in_parallel x.samples (\i -> in_order d (filled i)))
}
