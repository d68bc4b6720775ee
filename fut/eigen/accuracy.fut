-- | When an iteration may stop, and the check that every result must pass.
--
-- The residual of a value `l` and a unit vector `v`, for a matrix G, is the length of `G v - l v`.

import "../parts"
import "../precision"

module accuracy (P: precision) = {
  local def epsilon = P.to_f64 P.epsilon

  -- | The residual at which an iteration may leave Ritz pair `i` of the first `k`. A residual is
  -- orthogonal to the basis, so it tilts the vector by its size over the gap to the eigenvalues
  -- that the basis has not yet caught. Steps cannot improve on a few roundings of the first value.
  #[inline]
  def goal [n] (k: i64) (values: [n]f64) (i: i64) : f64 =
    let gap = values[i] - values[i64.min (k + P.lanes.width) n - 1]
    in f64.max (P.tolerance * gap) (f64.max (4 * epsilon * values[0]) 1e-290)

  -- | The most that rounding adds to a product with G, over the first eigenvalue, if its sums have
  -- this many `terms`. A tile's run of terms gives the first part, and adding up runs the second.
  def rounding (terms: i64) : f64 = epsilon * (256 + 2 * f64.sqrt (f64.i64 terms))

  -- | Whether every `error` is within the tolerance of its own eigenvalue, or is rounding.
  -- NaN is neither.
  def acceptable [k] (terms: i64) (values: [k]f64) (error: i64 -> f64) : bool =
    fold (&&) true k (\i ->
      error i <= P.tolerance * f64.abs values[i] + rounding terms * values[0])

  -- | Whether the true residuals are `acceptable`, given the `images` of the `vectors` under G.
  --
  -- **Work:** `k * m`. **Span:** `k + m`.
  #[noinline]
  def are_eigenpairs [k] [m] (terms: i64) (values: [k]f64) (vectors: [k][m]P.t)
                             (images: [k][m]P.t) : bool =
    let (vectors, images) = (flat vectors, flat images)
    let squares = in_parallel k (\i ->
      long_sum m (\j ->
        let error = P.to_f64 images[i * m + j] - values[i] * P.to_f64 vectors[i * m + j]
        in error * error))
    in acceptable terms values (\i -> f64.sqrt squares[i])
}
