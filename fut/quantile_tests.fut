import "method"
import "precision"

module M = method double

-- ==
-- entry: normalised
-- input { false [[1.0, 2.0, 3.0], [4.0, 6.0, 5.0]] } output { [[2.5, 3.5, 4.5], [2.5, 4.5, 3.5]] }
-- input { false [[1.0, 5.0, 5.0, 5.0, 9.0], [1.0, 2.0, 4.0, 16.0, 64.0]] }
-- output { [[1.0, 4.5, 4.5, 4.5, 36.5], [1.0, 3.5, 4.5, 10.5, 36.5]] }
-- input { true [[1.0, 5.0, 5.0, 5.0, 9.0], [1.0, 2.0, 4.0, 16.0, 64.0]] }
-- output { [[1.0, 6.166667, 6.166667, 6.166667, 36.5], [1.0, 3.5, 4.5, 10.5, 36.5]] }
-- input { false [[1.0, f64.nan, 3.0], [4.0, 6.0, 5.0]] }
-- output { [[2.5, f64.nan, 4.5], [2.5, 4.5, 3.5]] }
-- input { false [[1.0, f64.inf, 3.0], [4.0, 6.0, 5.0]] } error: usable_values
entry normalised [n] [d] mean_ties (x: [n][d]f64) =
  M.values n d (M.prepare false true mean_ties true [] x).0
