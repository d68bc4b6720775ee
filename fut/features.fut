-- | Choose the features that the model is made of.

import "parts"
import "sort"

local
def positions [d] (keep: [d]bool) : []i64 =
  let (found, count) =
    loop (found, count) = (buffer d 0, 0) for j < d do
      (found with [count] = j, count + i64.bool keep[j])
  in take count found

-- | From each feature's deviation, NaN if it is incomplete: the `top` most variable complete
-- features, earlier ones first among equals, less the constant ones if they are to be scaled.
#[noinline]
def choose [d] (top: i64) (scale: bool) (deviations: [d]f64)
           : {used: []i64, incomplete: i64, constant: i64} =
  let complete = in_order d (\j -> !(f64.isnan deviations[j]))
  let available = fold (+) 0 d (\j -> i64.bool complete[j])
  let kept =
    if top >= available then complete
    else let order = ascending (in_order d (\j -> if complete[j] then -deviations[j] else f64.inf))
         in loop kept = replicate d false for i < top do kept with [order[i]] = true
  let used = positions (in_order d (\j -> kept[j] && !(scale && deviations[j] == 0)))
  in {used, incomplete = d - available, constant = i64.min top available - length used}
