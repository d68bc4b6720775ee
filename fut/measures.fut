-- | How long each centred sample is, and what the components leave of it.
--
-- By Pythagoras, the residual's square is the sample's less its scores'. Where that difference
-- would cancel, the components are subtracted from the sample instead.

import "boxes"
import "matrix"
import "numbers"
import "parts"

-- | `observed` counts a sample's values among the used features, before any are filled in.
type measures [n] =
  {observed: [n]i64, length: [n]f64, residual: [n]f64, before: [n][5]f64, after: [n][5]f64}

-- | A residual with this share of the sample's square has 16 times the scores' relative error.
local def least_share = 1e-3f64

-- | Features centred at a time, which stay in the first-level cache with their centres and weights.
local def stretch = 1024i64

-- | Samples that take turns at each stretch, so that centres, weights and components are read from
-- memory once for them all. There are fewer if that would leave threads idle.
local def most_together = 32i64

-- | The factor that brings values into float64's range for squaring, given their plain `squares`.
local
def factor_for (squares: f64) : f64 =
  if squares > 1e300 then 2 ** -600 else if squares < 1e-270 then 2 ** 600 else 1

module measures (R: float) = {
  -- | `(x - centre) * weight`, and its `k` scores for each sample on the last `k` of the
  -- `components`, both flat.
  local type~ explained [u] [p] [q] =
    { x: matrix R.t, centre: [u]R.t, weight: [u]R.t
    , k: i64, scores: [p]R.t, components: [q]R.t
    }

  -- | One thread's share of `squares_of`: for the chosen `samples` in a `group`.
  local
  #[noinline]
  def group_squares [u] [p] [q] [m] [n] (a: explained [u] [p] [q])
                    (samples: [m]i64) (factors: [n]f64) (room: i64) (group: range) : [room]f64 =
    -- `piece` keeps the features under u, and the caller has the rest within their arrays.
    #[unsafe]
    let (squares, _) =
      loop (squares, fitted) = (replicate room 0, replicate (i64.min u stretch) (R.i64 0))
      for turn < ceil_div u stretch * group.count do
        let (s, member) = (turn // group.count, turn %% group.count)
        let (i, first, size) = (samples[group.first + member], s * stretch, piece u stretch s)
        let fitted =
          loop fitted for c < a.k do
            let (score, start) = (a.scores[i * a.k + c], q - (a.k - c) * u + first)
            in loop fitted for j < size do
                 let before = if c == 0 then R.i64 0 else fitted[j]
                 in fitted with [j] = copy (R.mad score a.components[start + j] before)
        let sum = reading a.x (\value -> sum_of_squares size (\j ->
          let feature = first + j
          let rest = R.((value i feature - a.centre[feature]) * a.weight[feature] - fitted[j])
          in R.to_f64 rest * factors[i]))
        in (squares with [member] = squares[member] + sum, fitted)
    in squares

  -- | `squares`, with that of each of the chosen `samples` replaced: by the square of what the
  -- components leave of the sample, times its factor.
  local
  #[noinline]
  def squares_of [u] [p] [q] [m] [n] (a: explained [u] [p] [q])
                 (samples: [m]i64) (factors: [n]f64) (squares: [n]f64) : [n]f64 =
    let size = i64.min most_together (ceil_div (i64.max 1 m) most_parts)
    let found = flat (in_parallel (ceil_div m size) (\g ->
      group_squares a samples factors size (subrange (whole_range m) size g)))
    in loop squares = in_order n (\i -> squares[i]) for r < m do
         squares with [samples[r]] = found[r]

  -- | The measures of the samples of `(x - centre) * weight`, in units of `unit`, given their
  -- `scores` on the last `k` of the `components`, which are orthonormal. If these are `complete`,
  -- they leave nothing. `known` has the samples' sums of squares, or is empty.
  --
  -- **Work:** O(n * u), and O(u * k) more for each sample that the components nearly explain.
  -- **Span:** O(u * k + n * k).
  #[noinline]
  def measures_of [n] [k] [r] [u] [s] (x: matrix R.t) (centre: [u]R.t) (weight: [u]R.t) (unit: f64)
                  (scores: [n][k]R.t) (components: [r][u]R.t) (complete: bool) (known: [s]f64)
                  (boxes: boxes [n]) (after: [n][5]f64) : measures [n] =
    let a = {x, centre, weight, k, scores = flat scores, components = flat components}
    let ones = replicate n 1
    let unscaled = if s == n then sized n known else squares_of (a with k = 0) (iota n) ones ones
    let factors = each factor_for unscaled
    let whole = squares_of (a with k = 0) (positions n (\i -> factors[i] != 1)) factors unscaled
    let by_pythagoras i =
      whole[i] - sum_of_squares k (\c -> R.to_f64 a.scores[i * k + c] * factors[i])
    let estimate = in_order n (\i -> if complete then 0 else by_pythagoras i)
    let cancels i = !complete && estimate[i] < least_share * whole[i]
    let left = squares_of a (positions n cancels) factors estimate
    let root (squares: [n]f64) = in_order n (\i -> f64.sqrt squares[i] / factors[i] / unit)
    in { observed = boxes.observed, length = root whole, residual = root left
       , before = boxes.before, after
       }
}
