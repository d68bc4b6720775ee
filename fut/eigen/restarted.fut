-- | The arithmetic of `decomposition/dask/krylov.py`, on ordinary matrices of float64 whose rows
-- are the vectors.

import "../parts"
import "../precision"
import "accuracy"
import "dense"
import "orthonormal"

module Restarted = {
  local module Accuracy = accuracy double
  local module Orthonormal = orthonormal double
  local module Products = double.products

  def start_vectors (k: i64) (m: i64) : [k][m]f64 =
    in_parallel k (\i -> in_order m (\j -> start_value (i * m + j)))

  -- | What the `vectors`, at most a strip of them, add to the `basis`, made orthonormal.
  def extend [count] [live] [m] (basis: [count][m]f64) (vectors: [live][m]f64) : [live][m]f64 =
    Products.pack Products.width live m (Products.rows m (flatten vectors))
    |> Orthonormal.extend m (flatten basis) count 0 live
    |> Orthonormal.as_rows m live
    |> unflatten

  -- | The inner product of each row of `a` with each row of `b`.
  def overlaps [n] [k] [m] (a: [n][m]f64) (b: [k][m]f64) : [n][k]f64 =
    Products.multiply {rows = n, columns = k, terms = m} (Products.rows m (flatten a))
                      (Products.in_strips k m (Products.rows m (flatten b)))
    |> sized (n * k)
    |> unflatten

  -- | The first `wanted` Ritz values and their weights in a basis of `n` vectors, and whether the
  -- first `k` have reached their goal. The operator in that basis is the upper triangle of
  -- `projected`. The rows from `n` couple it to the next vectors.
  def ritz [ahead] [n] (projected: [ahead][n]f64) (k: i64) (wanted: i64) =
    let (values, weights) = eigenpairs n wanted (\i j -> projected[j, i])
    let along i next = long_sum n (\j -> projected[n + next, j] * weights[i, j])
    let residual i = f64.sqrt (long_sum (ahead - n) (\next -> along i next ** 2))
    let finished = fold (&&) true k (\i -> residual i <= Accuracy.goal k values i)
    in (take wanted values, weights, finished)

  -- | Whether the true residuals are within the tolerance.
  def are_eigenpairs [k] [m] (values: [k]f64) (vectors: [k][m]f64) (images: [k][m]f64) : bool =
    Accuracy.are_eigenpairs m values vectors images
}
