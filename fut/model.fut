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

-- | `design` is `[1 | scores]`, and `basis` is `[mean; components]`. With scaling, the basis has
-- the components multiplied back by the deviations, and `unscaled` has them as they are. Without
-- it, `unscaled` has no rows.
type model 't [n] [k] [terms] [s] [u] =
  { design: [n][terms]t, basis: [terms][u]t, unscaled: [s][u]t
  , explained_variance: [k]t, total_variance: f64, deviation: [u]t
  }

module model (P: precision) = {
  -- | **Work** and **span:** O(u).
  def scaling_of [d] [u] (scale: bool) (used: [u]i64) (moments: moments [d]) : scaling P.t [u] =
    let exact j = moments.deviation[used[j]]
    let widest = fold (\a b -> if b > a then b else a) 0 u exact
    -- Products of values near 1 cannot overflow or vanish, and a power of two changes no digit.
    let unit = if scale then 1 else unit_for (1 / P.least_square) widest
    let deviation = in_order u (\j -> P.f64 (exact j))
    let weight = each (\s -> if scale then P.(i64 1 / s) else P.f64 unit) deviation
    let variance = sum_of_squares u (\j -> exact j * P.to_f64 weight[j])
    -- A value can lie the root of n deviations from its mean.
    let farthest = P.f64 (widest * f64.sqrt (f64.i64 moments.samples - 1))
    in { centre = each (\j -> P.f64 moments.mean[j]) used, deviation, weight, scale, unit, variance
       , within_range = variance < f64.inf && P.(farthest < inf)
       }

  -- | 1 or -1, whichever makes the largest loading positive: the first of them, if rounding is all
  -- that tells them apart.
  local
  def sign (u: i64) (loading: i64 -> P.t) : P.t =
    -- Positive numbers order as their bits do, and unlike theirs, a maximum of bits vectorises.
    let largest (f: f64 -> f64) =
      let bits j = i64.u64 (f64.to_bits (f (P.to_f64 (loading j))))
      in f64.from_bits (u64.i64 (fold i64.max 0 u bits))
    let (up, down) = (largest id, largest f64.neg)
    let size = f64.max up down
    let enough = size - f64.max 1e-12 (16 * P.to_f64 P.epsilon * size)
    in if down < enough then P.i64 1
       else if up < enough then P.i64 (-1)
       else P.sgn (loading (loop j = 0 while f64.abs (P.to_f64 (loading j)) < enough do j + 1))

  -- | `[1 | scores]`. The unity column is column 0 of the samples' factor, and meets the mean,
  -- which is row 0 of the basis.
  def design_of (n: i64) (k: i64) (score: i64 -> i64 -> P.t) : [n][1 + k]P.t =
    in_parallel n (\i -> in_order (1 + k) (\j -> if j == 0 then P.i64 1 else score i (j - 1)))

  -- | The signed model, in the data's own units, from the decomposition of the weighted data.
  --
  -- **Work:** O((n + u) * k). **Span:** O(u + k).
  def model_of [n] [k] [u] (scaling: scaling P.t [u]) (scores: [n][k]P.t) (components: [k][u]P.t)
                           (singular: [k]f64) : ?[s].model P.t [n] [k] [1 + k] [s] [u] =
    let {centre, deviation, scale, unit, variance, weight = _, within_range = _} = scaling
    let (scores, components) = (flat scores, flat components)
    -- Here c is always under k, and j under u.
    let unsigned c j = #[unsafe] components[c * u + j]
    let signs = in_parallel k (\c -> sign u (unsigned c))
    let loading c j = #[unsafe] signs[c] P.* unsigned c j
    let basis_row r =
      #[unsafe]
      in_order u (\j -> if r == 0 then centre[j]
                        else if scale then loading (r - 1) j P.* deviation[j]
                        else loading (r - 1) j)
    -- Rounding must not put equal variances out of order.
    let explained c = fold f64.min f64.inf (c + 1) (\i -> singular[i]) ** 2 / f64.i64 (n - 1)
    let scaled_rows = if scale then k else 0
    in { design = design_of n k (\i c -> (signs[c] P.* scores[i * k + c]) P./ P.f64 unit)
       , basis = in_parallel (1 + k) basis_row
       , unscaled = in_parallel scaled_rows (\c -> in_order u (loading c))
       , explained_variance = in_order k (\c -> P.f64 (explained c / unit / unit))
       , total_variance = variance / unit / unit
       , deviation
       }
}
