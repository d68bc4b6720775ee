import "../pca"
import "batches"
import "method"
import "precision"

module Jobs = jobs double

def plainly : options =
  { log2 = false, quantile = false, ties = #midrank, missing = #raise, top = 9, scale = false
  , wide_registers = false
  }

def fit [n] [d] (x: [n][d]f64) (k: i64) (options: options) =
  Jobs.fit x (iota d) k options (no_batches ())

-- The unity column is column 0 of the design, and meets the means in row 0 of the basis. The
-- component leaves the second feature, which is 1 from its mean in every sample.
-- ==
-- entry: model
-- input { [[100.0, 50.0], [100.0, 52.0], [110.0, 50.0], [110.0, 52.0]] }
-- output { [[1.0, -5.0], [1.0, -5.0], [1.0, 5.0], [1.0, 5.0]] [105.0, 51.0] [33.33333] 34.66667
--          [1.0, 1.0, 1.0, 1.0] }
entry model (x: [][]f64) =
  let fitted = fit x 1 plainly
  let m = fitted.model
  in (m.design, m.basis[0], m.explained_variance, m.total_variance, fitted.measures.residual)

-- ==
-- entry: scaled
-- input { [[1.0, 2.0], [2.0, 1.0], [4.0, 7.0]] } output { [1.8825, 0.1175] 0i64 }
-- input { [[1.0, 5.0], [2.0, 5.0], [4.0, 5.0]] } output { [1.0] 1i64 }
entry scaled (x: [][]f64) =
  let fitted = fit x 2 (plainly with scale = true)
  in (fitted.model.explained_variance, fitted.features.constant)

-- ==
-- entry: refused
-- input { [[1.0, 2.0], [2.0, 1.0]] } output { false false }
-- input { [[1.0, f64.nan], [2.0, 1.0]] } output { true false }
-- input { [[1e308, 2.0], [-1e308, 1.0]] } output { false true }
entry refused (x: [][]f64) =
  let refusal = (fit x 1 plainly).refusal
  in (refusal == #bad_value, refusal == #out_of_range)

-- ==
-- entry: normalised
-- input { false [[1.0, 2.0, 3.0], [4.0, 6.0, 5.0]] } output { [[2.5, 3.5, 4.5], [2.5, 4.5, 3.5]] }
-- input { false [[1.0, 5.0, 5.0, 5.0, 9.0], [1.0, 2.0, 4.0, 16.0, 64.0]] }
-- output { [[1.0, 4.5, 4.5, 4.5, 36.5], [1.0, 3.5, 4.5, 10.5, 36.5]] }
-- input { true [[1.0, 5.0, 5.0, 5.0, 9.0], [1.0, 2.0, 4.0, 16.0, 64.0]] }
-- output { [[1.0, 6.166667, 6.166667, 6.166667, 36.5], [1.0, 3.5, 4.5, 10.5, 36.5]] }
-- input { false [[1.0, f64.nan, 3.0], [4.0, 6.0, 5.0]] }
-- output { [[2.5, f64.nan, 4.5], [2.5, 4.5, 3.5]] }
-- input { false [[1.0, f64.inf, 3.0], [4.0, 6.0, 5.0]] } output { empty([0][3]f64) }
entry normalised [n] [d] (mean_ties: bool) (x: [n][d]f64) =
  let ties = if mean_ties then #mean else #midrank
  let options = plainly with quantile = true with missing = #drop with ties = ties
  in (Jobs.normalize x (iota d) [] options (no_batches ())).normalized
