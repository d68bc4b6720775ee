-- | Map ranks to a target distribution of any length, as limma does.

import "codes"
import "matrix"
import "parts"
import "rank"

module quantile (R: float) = {
  -- | The value of each code, for a sample with `m` of its `d` features observed, when ties get the
  -- target at their middle rank.
  local
  def midrank_value [t] (target: [t]f64) (d: i64) (m: i64) (code: i64) : f64 =
    let sum = sum_of_code d code
    in if sum > 2 * (m - 1) then f64.nan else resample (\i -> target[i]) t m (f64.i64 sum / 2)

  -- | The same when ties get the mean of the target over their ranks, and `run` values have the code.
  local
  def mean_value [t] (target: [t]f64) (d: i64) (m: i64) (run: i64) (code: i64) : f64 =
    let first = (sum_of_code d code - run + 1) // 2
    let at i = resample (\i -> target[i]) t m (f64.i64 (first + i))
    -- Summing the rises keeps the mean of equal values exact.
    in at 0 + fold (+) 0 (run - 1) (\i -> (at (i + 1) - at 0) / f64.i64 run)

  -- | Each sample has its own table of values, so the matrix is written out in full.
  local
  def expand [n] [l] [h] (mean_ties: bool) (target: []f64) (d: i64)
                         (codes: codes [l] [h]) (observed: [n]i64) : [n][d]R.t =
    in_parallel n (\i ->
      let code j = code_at codes (i * d + j)
      let runs = loop runs = replicate (code_count d) 0i32 for j < d do
                   runs with [code j] = runs[code j] + 1
      let value c =
        if runs[c] == 0 || c == missing_code d then f64.nan
        else if mean_ties then mean_value target d observed[i] (i64.i32 runs[c]) c
        else midrank_value target d observed[i] c
      let table = opaque (tabulate (code_count d) value)
      in tabulate d (\j -> R.f64 table[code j]))

  -- | The normalised matrix. It stays in codes when one table serves every sample.
  #[noinline]
  def normalised [n] [l] [h] (mean_ties: bool) (target: []f64) (d: i64)
                             (codes: codes [l] [h]) (observed: [n]i64) : matrix R.t [] [] [] =
    if mean_ties || fold (||) false n (\i -> observed[i] < d)
    then plain (expand mean_ties target d codes observed)
    else let table = tabulate (code_count d) (\code -> R.f64 (midrank_value target d d code))
         in {samples = n, features = d, values = table, codes}
}
