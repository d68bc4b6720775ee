-- | The method in pieces, for a matrix that Dask holds as blocks of whole samples. All in float64.
--
-- A block travels as the fields of a `matrix`: `n` samples, `d` features, `values`, `low` and
-- `high`. A is the block's `used` features, less `centre`, times `weight`.

import "band"
import "features"
import "gram"
import "lanczos"
import "matrix"
import "method"
import "moments"
import "parts"
import "precision"
import "quantile"

local module G = gram double
local module L = lanczos double
local module M = method double
local module Moments = moments double
local module Quantile = quantile double

local
def whole [v] [l] [h] n d (values: [v]f64) (low: [l]u16) (high: [h]u16) : matrix f64 [v] [l] [h] =
  {samples = n, features = d, values, codes = {low, high}}

local def transposed [k] [m] (rows: [k][m]f64) = G.strips_of m k (\i j -> rows[j, i])

-- | A block's values or, with `quantile`, its rank codes, how many values each sample has, and its
-- share of the target of `total` samples.
entry take_in [n] [d] (x: [n][d]f64) log2 quantile allow_missing (total: i64)
              : ([]f64, []u16, []u16, []i64, []f64) =
  if quantile
  then let {codes, observed, target} = M.ranked log2 allow_missing x
       in ([], codes.low, codes.high, observed, each (* (f64.i64 n / f64.i64 total)) target)
  else ((M.unnormalised log2 allow_missing x).values, [], [], [], [])

entry normalise d (low: []u16) (high: []u16) (observed: []i64) (target: []f64) mean_ties =
  let x = Quantile.normalised mean_ties target d {low, high} observed
  in (x.values, x.codes.low, x.codes.high)

entry moments n d (values: []f64) (low: []u16) (high: []u16) =
  Moments.moments (whole n d values low high) d

entry pool [d] (m: i64) (mean_a: [d]f64) (deviation_a: [d]f64)
               (n: i64) (mean_b: [d]f64) (deviation_b: [d]f64) =
  unzip (in_order d (\j ->
    pooled (f64.i64 m, mean_a[j], deviation_a[j]) (f64.i64 n, mean_b[j], deviation_b[j])))

-- | The used features, how many were left out as incomplete and as constant, `centre` and `weight`.
entry standardise [d] (mean: [d]f64) (deviation: [d]f64) top scale =
  let {used, incomplete, constant} = choose top scale deviation
  let features = M.weighing scale used mean deviation
  in (used, incomplete, constant, features.centre, features.weight)

-- | `transpose A * A`.
entry cross_products [u] n d (values: []f64) (low: []u16) (high: []u16)
                         (used: [u]i64) (centre: [u]f64) (weight: [u]f64) : [u][u]f64 =
  let x = select used (whole n d values low high)
  let (rows, layout) = G.gram {x, centre, weight, wide = false}
  in in_parallel u (\i -> tabulate u (\j -> rows[i * layout.row + j]))

-- | `A * transpose vectors`.
entry scores [u] [k] n d (values: []f64) (low: []u16) (high: []u16)
                     (used: [u]i64) (centre: [u]f64) (weight: [u]f64) (vectors: [k][u]f64) =
  let x = select used (whole n d values low high)
  in G.times {x, centre, weight, wide = false} n k (transposed vectors)

-- | `transpose A * A * transpose vectors`.
entry image [u] [k] n d (values: []f64) (low: []u16) (high: []u16)
                    (used: [u]i64) (centre: [u]f64) (weight: [u]f64) (vectors: [k][u]f64) =
  let x = select used (whole n d values low high)
  let half = G.times {x, centre, weight, wide = false} n k (transposed vectors)
  in G.times {x, centre, weight, wide = true} u k (G.strips_of n k (\i j -> half[i, j]))

entry add [m] (a: [m]f64) (b: [m]f64) = map2 (+) a b

entry product [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) = G.matmul a b

-- | The first `k` eigenvectors, as rows, of a sum of `cross_products`.
entry eigenvectors [u] (a: [u][u]f64) k : [k][u]f64 =
  let (_, strips) = L.leading_of (flat a) (G.strided 0 u 1) u (fold (+) 0 u (\i -> a[i, i])) k
  in in_parallel k (\j -> tabulate u (\i -> G.in_strips strips u i j))

entry random_columns m k : [m][k]f64 =
  in_parallel m (\i -> tabulate k (\j -> L.start_value (i * k + j)))

-- | What strip `s` of `columns` adds to the rows of `basis`, as orthonormal rows.
entry extend [count] [m] [k] (basis: [count][m]f64) (columns: [m][k]f64) s =
  let strip = L.strip_of m k (\i j -> columns[i, j]) s
  in L.columns_of L.width (L.extend (flat basis) count count L.width strip)

-- | The first `wanted` Ritz values and their coefficients in a basis of `n` vectors, and whether
-- the first `k` have converged. The operator in that basis is the upper triangle of `projected`,
-- within `band` of the diagonal. The rows from `n` couple it to the next vectors.
entry ritz [ahead] [n] (projected: [ahead][n]f64) (band: i64) (k: i64) (wanted: i64) =
  let diagonals j = in_order (band + 1) (\o -> if j + o < n then projected[j, j + o] else 0)
  let (values, vectors) = band_eigenpairs wanted (in_order n diagonals)
  let coupling i r = fold (+) 0 n (\j -> projected[n + r, j] * vectors[i, j])
  let residual i = f64.sqrt (fold (+) 0 (ahead - n) (\r -> coupling i r ** 2))
  in (take wanted values, vectors, fold (&&) true k (\i -> residual i <= L.allowed k values i))

-- | The model, from the scores and vectors of the weighted data and the used features' moments.
entry assemble [n] [k] [u] (scores: [n][k]f64) (vectors: [k][u]f64)
                           (mean: [u]f64) (deviation: [u]f64) scale =
  let singular = in_parallel k (\j -> f64.sqrt (fold (+) 0 n (\i -> scores[i, j] ** 2)))
  let model = M.model_of (M.weighing scale (iota u) mean deviation) scores vectors singular
  in (model.design, model.basis, model.components, model.explained, model.total, model.divisor)
