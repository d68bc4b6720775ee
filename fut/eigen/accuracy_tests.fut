import "../precision"
import "accuracy"

module Accuracy = accuracy double

-- The second eigenvector of diag(4, 1, 0), tilted towards the third, has the tilt as its residual.
-- ==
-- entry: tilted
-- input { 1e-11 } output { true }
-- input { 2e-10 } output { false }
-- input { f64.nan } output { false }
entry tilted (tilt: f64) =
  Accuracy.are_eigenpairs 3 [4, 1] [[1, 0, 0], [0, 1, tilt]] [[4, 0, 0], [0, 1, 0]]

-- An eigenvalue of 0 may be off by rounding in the first, and by no more.
-- ==
-- entry: past_the_rank
-- input { 1e-14 } output { true }
-- input { 1e-12 } output { false }
entry past_the_rank (error: f64) = Accuracy.acceptable 3 [1, 0] (\_ -> error)
