-- | Map ranks to a target distribution of any length, as limma does.

import "codes"
import "../matrix"
import "../numbers"
import "../parts"

-- | Equal values get the target at their middle rank, or the mean of the target over their ranks.
type ties = #midrank | #mean

-- | The value of a code under `#midrank`, for a sample with `m` of its `d` features observed.
local
def midrank_value [t] (target: [t]f64) (d: i64) (m: i64) (code: i64) : f64 =
  let sum = sum_of_code d code
  in if sum > 2 * (m - 1) then f64.nan else resample (\i -> target[i]) t m (f64.i64 sum / 2)

-- | The same under `#mean`, when `run` values have the code.
local
def mean_value [t] (target: [t]f64) (d: i64) (m: i64) (run: i64) (code: i64) : f64 =
  let first = (sum_of_code d code - run + 1) // 2
  let at i = if m == t then target[first + i]
             else resample (\i -> target[i]) t m (f64.i64 (first + i))
  -- Summing the rises keeps the mean of equal values exact, and halving them keeps it finite.
  let share = 1 / f64.i64 run
  let half_rise = sum_of (run - 1) (\i -> (at (i + 1) / 2 - at 0 / 2) * share)
  in at 0 + half_rise + half_rise

-- | Whether one table of values serves every sample, given how many values each has `observed`.
def share_a_table [n] (ties: ties) (d: i64) (observed: [n]i64) : bool =
  ties == #midrank && count n (\i -> observed[i] < d) == 0

module quantile (R: float) = {
  -- | That table: the value of each code.
  --
  -- **Work** and **span:** O(d).
  def table_of [t] (target: [t]f64) (d: i64) : []R.t =
    if t != d then in_order (code_count d) (\code -> R.f64 (midrank_value target d d code)) else
    -- The usual case vectorises. The midpoints stay under d - 1.
    #[unsafe]
    let table = write 0 d (\i -> R.f64 target[i]) (replicate (code_count d) R.nan)
    in write d (d - 1) (\i -> R.f64 (between target[i] target[i + 1] 0.5)) table

  -- | The normalised matrix written out in full, for when each sample needs a table of its own.
  --
  -- **Work:** O(n * d). **Span:** O(d).
  #[noinline]
  def expand [n] [t] (ties: ties) (target: [t]f64) (d: i64) (codes: codes)
             (observed: [n]i64) : matrix R.t =
    plain (in_parallel n (\i ->
      let code j = code_at codes (i * d + j)
      in if ties == #midrank
         then in_order d (\j -> R.f64 (midrank_value target d observed[i] (code j))) else
         let runs = loop runs = replicate (code_count d) 0i32 for j < d do
                      runs with [code j] = runs[code j] + 1
         let value c = if runs[c] == 0 || c == missing_code d then f64.nan
                       else mean_value target d observed[i] (i64.i32 runs[c]) c
         let table = in_order (code_count d) value
         in in_order d (\j -> R.f64 table[code j])))
}
