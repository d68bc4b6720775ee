-- | The method, step by step, for either precision.
--
-- The Python side knows a refusal by the name that is asserted: `usable_values` or `within_range`.

import "features"
import "matrix"
import "moments"
import "parts"
import "precision"
import "quantile"
import "rank"
import "svd"

module method (P: precision) = {
  local module Moments = moments P
  local module Quantile = quantile P
  local module Rank = rank P
  local module Svd = svd P
  local module A = Svd.G

  local def rounded (xs: []f64) = each P.f64 xs

  -- | `x` without normalisation: only checked, and its logarithm taken if asked.
  def unnormalised [n] [d] (log2: bool) (allow_missing: bool) (x: [n][d]P.t) : matrix P.t [] [] [] =
    let least = if log2 then P.i64 (-1) else P.neg P.inf
    let bad y = if P.isnan y then !allow_missing else P.(y <= least || y == inf)
    let faults = in_parallel n (\i -> fold (+) 0 d (\j -> i32.bool (bad x[i, j])))
    let usable_values = fold (&&) true n (\i -> faults[i] == 0)
    let x = assert usable_values x
    let logarithm y = P.f64 (log2_plus_one (P.to_f64 y))
    in plain (if log2 then in_parallel n (\i -> map logarithm x[i]) else x)

  -- | `rank`, refusing samples that cannot be normalised.
  def ranked [n] [d] (log2: bool) (allow_missing: bool) (x: [n][d]P.t) =
    let {codes, observed, target} = Rank.rank log2 x
    let usable_values = fold (&&) true n (\i -> observed[i] >= if allow_missing then 1 else d)
    in {codes, observed = assert usable_values observed, target}

  -- | `x` after the logarithm and normalisation, and the target: `given`, unless that is empty.
  #[noinline]
  def prepare [n] [d] (log2: bool) (quantile: bool) (mean_ties: bool) (allow_missing: bool)
                      (given: []P.t) (x: [n][d]P.t) : (matrix P.t [] [] [], []P.t) =
    if !quantile then (unnormalised log2 allow_missing x, []) else
    let {codes, observed, target} = ranked log2 allow_missing x
    -- The target is rounded first, so that new samples are later mapped to the very same values.
    let target = if null given then rounded target else given
    in (Quantile.normalised mean_ties (each P.to_f64 target) d codes observed, target)

  -- | The values of a matrix of `n` by `d`, written out.
  def values [v] [l] [h] (n: i64) (d: i64) (x: matrix P.t [v] [l] [h]) : [n][d]P.t =
    if l == 0 then unflatten (sized (n * d) x.values)
    else in_parallel n (\i -> reading x (\value -> tabulate d (value i)))

  -- | 1 or -1, whichever makes the largest loading positive: the first of them, if rounding is all
  -- that tells them apart.
  local
  def sign [d] (loadings: [d]P.t) : P.t =
    let size j = f64.abs (P.to_f64 loadings[j])
    let largest = fold (\a b -> if b > a then b else a) 0 d size
    let enough = largest - f64.max 1e-12 (16 * P.to_f64 P.epsilon * largest)
    let first = fold i64.min d d (\j -> if size j < enough then d else j)
    in P.sgn loadings[first]

  -- | `[1 | scores]`. The unity column is column 0 of the samples' factor, and meets the mean, which
  -- is row 0 of the basis.
  def design_of [n] [k] (scores: [n][k]P.t) : [n][1 + k]P.t =
    in_parallel n (\i -> tabulate (1 + k) (\j -> if j == 0 then P.i64 1 else scores[i, j - 1]))

  -- | What `model_of` needs to know of the used features.
  type features [u] =
    {centre: [u]P.t, divisor: [u]P.t, weight: [u]P.t, unit: f64, variance: f64, scale: bool}

  -- | How to centre and weigh the `used` features, and their total `variance` then.
  def weighing [u] (scale: bool) (used: [u]i64) (mean: []f64) (deviation: []f64) : features [u] =
    let (mean, deviation) = unzip (each (\j -> (mean[j], deviation[j])) used)
    -- Products of values near 1 cannot overflow or vanish, and a power of two changes no digit.
    let unit = if scale then 1
               else unit_for (1 / P.least_square) (fold f64.max 0 u (\j -> deviation[j]))
    let divisor = rounded deviation
    let weight = each (\s -> if scale then P.(i64 1 / s) else P.f64 unit) divisor
    let variance = fold (+) 0 u (\j -> (deviation[j] * P.to_f64 weight[j]) ** 2)
    let within_range = variance < f64.inf && fold (&&) true u (\j -> P.(divisor[j] < inf))
    in assert within_range {centre = rounded mean, divisor, weight, unit, variance, scale}

  -- | The signed model, in the data's own units, from the decomposition of the weighted data.
  def model_of [n] [k] [u] ({centre, divisor, weight = _, unit, variance, scale}: features [u])
                           (scores: [n][k]P.t) (components: [k][u]P.t) (singular: [k]f64) =
    let signs = in_parallel k (\j -> sign components[j])
    let components = in_parallel k (\j -> map (P.* signs[j]) components[j])
    let scores = in_parallel n (\i -> map2 (\s y -> P.(s * y / f64 unit)) signs scores[i])
    let basis_row j = if j == 0 then centre
                      else map2 (\c s -> if scale then c P.* s else c) components[j - 1] divisor
    -- Rounding must not put equal variances out of order.
    let explained j = fold f64.min f64.inf (j + 1) (\i -> singular[i]) ** 2 / f64.i64 (n - 1)
    in { design = design_of scores
       , basis = in_parallel (1 + k) basis_row
       , components
       , explained = in_order k (\j -> P.f64 (explained j / unit / unit))
       , total = variance / unit / unit
       , divisor
       }

  -- | The model of a prepared matrix of `n` by `d`, with at most `k` components.
  def fit [v] [l] [h] (n: i64) (d: i64) (k: i64) (top: i64) (scale: bool)
                      (x: matrix P.t [v] [l] [h]) =
    let (mean, deviation) = Moments.moments x d
    let {used, incomplete, constant} = choose top scale deviation
    let features = weighing scale used mean deviation
    let k = i64.min k (i64.min (n - 1) (length used))
    let wide = n <= length used
    let a = {x = select used x, centre = features.centre, weight = features.weight, wide}
    let (scores, components, singular) =
      if k == 0 then (replicate n (A.zeros k), replicate k features.centre, replicate k 0)
      else Svd.svd a n (features.variance * f64.i64 (n - 1)) k
    in (model_of features scores components singular, used, incomplete, constant)

  -- | The scores of `n` prepared samples.
  def project [v] [l] [h] [k] [u] (n: i64) (used: [u]i64) (mean: [u]P.t) (divisor: [u]P.t)
                                  (components: [k][u]P.t) (x: matrix P.t [v] [l] [h]) : [n][k]P.t =
    let a = {x = select used x, centre = mean, weight = each (P.i64 1 P./) divisor, wide = false}
    let scores = A.times a n k (A.strips_of u k (\i j -> components[j, i]))
    let usable_values = k == 0 || fold (&&) true n (\i -> !(P.isnan scores[i, 0]))
    in assert usable_values scores

  def reconstruct [n] [k] [u] (scores: [n][k]P.t) (basis: [1 + k][u]P.t) : [n][u]P.t =
    A.matmul (design_of scores) basis
}
