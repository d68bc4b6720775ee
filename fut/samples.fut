-- | The matrix as it is given: what each sample holds, and which features pass the filter.

import "matrix"
import "numbers"
import "parts"

-- | What a sample holds, over all its features. `detected` values are neither missing nor 0.
type census = {total: f64, detected: i64, missing: i64, infinite: i64}

-- | Among a sample's kept features, how many values are `observed`, and how many of those are
-- `invalid`: infinite, or outside the logarithm's domain.
type validity = {observed: i64, invalid: i64}

#[inline]
def is_valid (log2: bool) (x: f64) = x > (if log2 then -1 else -f64.inf) && x < f64.inf

-- | The validity of a `sample`'s kept features, given the census of all.
def validity_of [d] (log2: bool) (census: census) (sample: [d]f64) : validity =
  let all_valid = census.missing == 0 && census.infinite == 0 && !log2
  let valid = if all_valid then d else count d (\j -> is_valid log2 sample[j])
  let observed = if valid == d then d else count d (\j -> !(f64.isnan sample[j]))
  in {observed, invalid = observed - valid}

-- | Features whose counts one thread adds up together: 4 KiB of each row, which is a page.
local def stretch = 512i64

module samples (R: float) = {
  -- | The census of sample `i` of a flat matrix of `width` features.
  #[inline]
  def census_of [c] (cells: [c]R.t) (width: i64) (i: i64) : census =
    -- The caller has i within the matrix.
    let value j = #[unsafe] R.to_f64 cells[i * width + j]
    -- Counting comes first: its wide loads fetch the sample from memory the quickest.
    let nonzero = width - count width (\j -> value j == 0)
    let total = sum_of width value
    in if is_finite total then {total, detected = nonzero, missing = 0, infinite = 0} else
       let observed j = if f64.isnan (value j) then 0 else value j
       let total = sum_of width observed
       let missing = count width (\j -> f64.isnan (value j))
       -- Partial sums may overflow in both directions, where the whole does not.
       let in_larger_units () = 2 ** 64 * fold (+) 0 width (\j -> observed j * 2 ** -64)
       in { total = if is_finite total then total else in_larger_units ()
          , detected = nonzero - missing
          , missing
          , infinite = count width (\j -> f64.abs (value j) == f64.inf)
          }

  -- | The `kept` features of that sample.
  #[inline]
  def sample_of [c] [d] (cells: [c]R.t) (width: i64) (kept: [d]i64) (i: i64) : *[d]f64 =
    let sample = buffer d 0
    in if d == width then write 0 d (\j -> #[unsafe] R.to_f64 cells[i * width + j]) sample
       else write 0 d (\j -> R.to_f64 cells[i * width + kept[j]]) sample

  -- | Each sample's census, and the validity of its `kept` features.
  --
  -- **Work:** O(n * width). **Span:** O(width).
  #[noinline]
  def survey [n] [width] [d] (log2: bool) (kept: [d]i64) (x: [n][width]R.t)
             : ([n]census, [n]validity) =
    let cells = flat x
    in unzip (in_parallel n (\i ->
         let census = census_of cells width i
         in (census, validity_of log2 census (sample_of cells width kept i))))

  -- | The `kept` features, or their logarithms. If that is `x` itself, nothing is copied.
  --
  -- **Work:** O(n * d). **Span:** O(d).
  def unnormalised [n] [width] [d] (log2: bool) (kept: [d]i64) (x: [n][width]R.t)
                   : matrix R.t =
    let cells = flat x
    let logarithm i j = R.f64 (log2_plus_one (R.to_f64 cells[i * width + j]))
    in if log2 then plain (in_parallel n (\i -> each (logarithm i) kept)) else select kept (plain x)

  -- | A matrix that is given as features by samples, a band of samples at a time.
  --
  -- **Work:** O(n * width). **Span:** O(width).
  def transposed [width] [n] (x: [width][n]R.t) : [n][width]R.t =
    -- A band reads a few cache lines of each feature, and writes a few lines of each sample.
    let (cells, size, run) = (flat x, if n < 256 then 8 else 32, 32)
    let band b =
      -- `piece` keeps the samples under n, and the features under `width`.
      #[unsafe]
      loop rows = buffer (size * width) (R.i64 0) for r < ceil_div width run do
        loop rows for i < piece n size b do
          write (i * width + r * run) (piece width run r)
                (\j -> cells[(r * run + j) * n + b * size + i]) rows
    in unflatten (take (n * width) (flat (in_parallel (ceil_div n size) band)))

  -- | For each feature, how many samples have a value of at least `least`. NaN never is.
  --
  -- **Work:** O(n * width). **Span:** O(n).
  def reaching [n] [width] (least: f64) (x: [n][width]R.t) : [width]i64 =
    let cells = flat x
    let counts s =
      -- `piece` keeps the features under `width`.
      #[unsafe]
      loop counts = replicate stretch 0 for i < n do
        loop counts for j < piece width stretch s do
          let reaches = R.to_f64 cells[i * width + s * stretch + j] >= least
          in counts with [j] = counts[j] + i64.bool reaches
    in take width (flatten (in_parallel (ceil_div width stretch) counts))
}
