-- | The five numbers of each sample's box plot: its minimum, quartiles and maximum.
--
-- Each lies between two of the sorted values. The ten features that hold those are the sample's
-- *landmarks*. Normalisation keeps a sample's order, so they give its box afterwards too.

import "matrix"
import "numbers"
import "parts"
import "ranking/select"
import "samples"

def landmark_count = 10i64

-- | For each sample, how many values are `observed`, its landmarks, and its box.
type boxes [n] = {observed: [n]i64, landmarks: [n][landmark_count]u32, before: [n][5]f64}

def no_boxes () : boxes [0] = {observed = [], landmarks = [], before = []}

-- | Where landmark `l` lies among `m` sorted values.
def landmark_rank (m: i64) (l: i64) : i64 = (i64.max 0 (m - 1) * (l >> 1) + 3 * (l & 1)) >> 2

-- | Number `q` of the box of `m` values, from the `value` of each landmark. With none, it is NaN.
def box_number (m: i64) (value: i64 -> f64) (q: i64) : f64 =
  let fraction = f64.i64 (((m - 1) * q) & 3) / 4
  in if m == 0 then f64.nan else between (value (2 * q)) (value (2 * q + 1)) fraction

module boxes (R: float) = {
  local module Samples = samples R

  -- | The boxes of the observed values in some `columns`, for when no sort has given them.
  -- Landmarks are positions among those columns.
  --
  -- **Work:** O(n * u). **Span:** O(u).
  #[noinline]
  def boxes_of [n] [width] [u] (log2: bool) (columns: [u]i64) (x: [n][width]R.t) : boxes [n] =
    let cells = flat x
    let box i =
      let sample = Samples.sample_of cells width columns i
      let m = count u (\j -> !(f64.isnan sample[j]))
      let landmarks = ranked_at (in_order landmark_count (landmark_rank m)) sample
      let value l = let y = sample[i64.u32 landmarks[l]] in if log2 then log2_plus_one y else y
      in (m, landmarks, in_order 5 (box_number m value))
    let (observed, landmarks, before) = unzip3 (in_parallel n box)
    in {observed, landmarks, before}

  -- | The same boxes once the samples are normalised to `x`, of which they cover the `columns`.
  #[noinline]
  def after [n] [u] (boxes: boxes [n]) (columns: [u]i64) (x: matrix R.t) : [n][5]f64 =
    let landmarks = flat boxes.landmarks
    let landmark i l =
      let feature = columns[i64.u32 landmarks[i * landmark_count + l]]
      in R.to_f64 (reading x (\value -> value i feature))
    let number at = box_number boxes.observed[at // 5] (landmark (at // 5)) (at %% 5)
    in unflatten (in_stretches (n * 5) number)
}
