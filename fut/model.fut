-- | Centring and scaling, and the model that a decomposition stands for: `design * basis`.

import "moments"
import "numbers"
import "parts"
import "precision"

-- | How the used features are centred and weighted. The weights divide by `deviation` if the
-- features are scaled, and are all `unit` otherwise. `variance` is the total after that. The
-- numbers mean nothing unless they are `within_range` of their type.
type scaling 't [u] =
  { centre: [u]t, deviation: [u]t, weight: [u]t
  , scale: bool, unit: f64, variance: f64, within_range: bool
  }

-- | `design` is `[1 | scores]`, and `basis` is `[mean; components]`. With scaling, it is `rescaled`
-- that rebuilds the data: the basis with its components multiplied back by the deviations. Without
-- scaling, that has no rows.
type model 't [n] [k] [terms] [s] [u] =
  { design: [n][terms]t, basis: [terms][u]t, rescaled: [s][u]t
  , explained_variance: [k]t, total_variance: f64, deviation: [u]t
  }

module model (P: precision) = {
  -- | **Work** and **span:** O(u).
  def scaling_of [d] [u] (scale: bool) (used: [u]i64) (moments: moments [d]) : scaling P.t [u] =
    -- `used` are positions under d, and all of them if there are as many.
    let of_used (values: [d]f64) j = #[unsafe] values[if u == d then j else used[j]]
    let exact = of_used moments.deviation
    let widest = in_lanes larger 0 u exact
    -- Products of values near 1 cannot overflow or vanish, and a power of two changes no digit.
    let unit = if scale then 1 else unit_for (1 / P.least_square) widest
    let deviation = in_order u (\j -> P.f64 (exact j))
    let weight = each (\s -> if scale then P.(i64 1 / s) else P.f64 unit) deviation
    let variance = sum_of_squares u (\j -> exact j * P.to_f64 (#[unsafe] weight[j]))
    -- A value can lie the root of n deviations from its mean.
    let farthest = P.f64 (widest * f64.sqrt (f64.i64 moments.samples - 1))
    in { centre = in_order u (\j -> P.f64 (of_used moments.mean j))
       , deviation, weight, scale, unit, variance
       , within_range = variance < f64.inf && P.(farthest < inf)
       }

  -- | `[1 | scores]`. The unity column is column 0 of the samples' factor, and meets the mean,
  -- which is row 0 of the basis.
  def design_of (n: i64) (k: i64) (score: i64 -> i64 -> P.t) : [n][1 + k]P.t =
    in_parallel n (\i -> in_order (1 + k) (\j -> if j == 0 then P.i64 1 else score i (j - 1)))

  -- | The model, in the data's own units, from the decomposition of the weighted data.
  --
  -- **Work:** O((n + u) * k). **Span:** O(u + k).
  def model_of [n] [k] [u] (scaling: scaling P.t [u]) (scores: [n][k]P.t) (basis: [1 + k][u]P.t)
                           (singular: [k]f64) : ?[s].model P.t [n] [k] [1 + k] [s] [u] =
    let {deviation, scale, unit, variance, centre = _, weight = _, within_range = _} = scaling
    let (scores, cells) = (flat scores, flat basis)
    let rescaled r j = if r == 0 then cells[j] else cells[r * u + j] P.* deviation[j]
    -- Rounding must not put equal variances out of order.
    let singular = loop singular = copy singular for c in 1..<i64.max 1 k do
                     singular with [c] = f64.min singular[c - 1] singular[c]
    let explained c = singular[c] ** 2 / f64.i64 (n - 1)
    in { design = design_of n k (\i c -> scores[i * k + c] P./ P.f64 unit)
       , basis
       , rescaled = in_parallel (if scale then 1 + k else 0) (\r -> in_order u (rescaled r))
       , explained_variance = in_order k (\c -> P.f64 (explained c / unit / unit))
       , total_variance = variance / unit / unit
       , deviation
       }
}
