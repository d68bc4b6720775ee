-- | Choose the features that the model is made of.

import "moments"
import "numbers"
import "parts"
import "ranking/sort"

-- | Sums of squares are good to about 1e-16 times the number of samples, so to this for a million.
local def summing_error = 1e-10f64

-- | Deviations that differ by more than this share are never tied, however coarse their values.
local def widest_tie = 1e-4f64

-- | A feature's deviation, and how far rounding may have moved it, if its values are good to
-- `epsilon` of their size. A deviation that is all rounding counts as 0.
local
def rounded_deviation (epsilon: f64) (mean: f64) (deviation: f64) : {size: f64, slack: f64} =
  -- Normalising rounds a value several times in float64.
  let grain = f64.max epsilon (8 * f64.epsilon)
  let slack = grain * f64.abs mean + (grain + summing_error) * deviation
  let size = if deviation <= slack then 0 else deviation
  in {size, slack = f64.min slack (widest_tie * size)}

-- | Which are the `top` largest, of more than `top` deviations. Those that equal the last of them
-- up to rounding are taken from the first on.
local
def largest [c] (top: i64) (deviations: [c]{size: f64, slack: f64}) : [c]bool =
  let last = deviations[(ascending (each (\{size, slack = _} -> -size) deviations))[top - 1]]
  let excess i = deviations[i].size - last.size
  let tied i = f64.abs (excess i) <= deviations[i].slack + last.slack
  let clear i = excess i > 0 && !(tied i)
  let (chosen, _) =
    loop (chosen, room) = (buffer c false, top - count c clear) for i < c do
      (chosen with [i] = clear i || (tied i && room > 0), room - i64.bool (tied i))
  in chosen

-- | The `top` most variable of the complete features, less the constant ones if they are to be
-- scaled; and how many were left out as incomplete and as constant. `epsilon` is that of the
-- input's type.
--
-- **Work** and **span:** O(d).
#[noinline]
def choose [d] (top: i64) (scale: bool) (epsilon: f64) ({mean, deviation, samples = _}: moments [d])
           : ?[u].{used: [u]i64, incomplete: i64, constant: i64} =
  let is_usable j = deviation[j] > 0 || (deviation[j] == 0 && !scale)
  in if top >= d && count d is_usable == d then {used = in_order d id, incomplete = 0, constant = 0}
  else
  let [c] (complete: [c]i64) = positions d (\j -> !(f64.isnan deviation[j]))
  let chosen =
    if top == 0 || top >= c then replicate c (top > 0)
    else largest top (each (\j -> rounded_deviation epsilon mean[j] deviation[j]) complete)
  let is_used i = chosen[i] && !(scale && deviation[complete[i]] == 0)
  let used = each (\i -> complete[i]) (positions c is_used)
  in {used, incomplete = d - c, constant = i64.min top c - length used}
