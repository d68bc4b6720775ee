-- | The leading singular vectors of the centred data.
--
-- Those of the short side are eigenvectors of its Gram matrix. Lanczos finds them straight from the
-- data when a few passes will do, and from the Gram matrix itself otherwise. One more pass gives
-- the long side's vectors and the singular values, which thereby keep the data's own accuracy.

import "centred"
import "gram"
import "lanczos"
import "parts"
import "precision"

module svd (P: precision) = {
  module G = gram P
  local module L = lanczos P

  -- | A pass over the data costs as much as this many columns of the Gram matrix: more when the
  -- table of values is too large for the cache.
  local def pass_columns (large_table: bool) = (if large_table then 24 else 8) * G.width

  -- | About how many passes a spectrum that decays well needs for `k` vectors.
  local def fewest_passes (k: i64) = (5 + 6 * k // G.width) * (32 + i64.i32 P.num_bits // 2) // 64

  local
  def short_side [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (squares: f64) (k: i64)
                 : ([k]f64, []P.t) =
    let m = short a
    let budget = m // pass_columns (h > 0)
    let attempt =
      if budget < fewest_passes k
      then {converged = false, values = replicate k 0, vectors = []}
      else let start = G.gram_times a (long a // 8) (L.random_strip m)
           in L.leading (G.gram_times a (long a)) squares k budget (4 * long a * m * G.width) start
    in if attempt.converged then (attempt.values, attempt.vectors)
       else let (matrix, layout) = G.gram a
            in L.leading_of matrix layout m squares k

  -- | Scores (n by k), components (k by d) and singular values of `a`, whose squares add up to
  -- `squares`. `k` is from 1 to the short side. Fails rather than return an unconverged answer.
  #[noinline]
  def svd [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (n: i64) (squares: f64) (k: i64)
          : ([n][k]P.t, [k][d]P.t, [k]f64) =
    let (eigenvalues, strips) = short_side a squares k
    let vector j i = G.in_strips strips (short a) i j
    let rows = long a
    let image = G.times a rows k strips
    let along (f: i64 -> i64 -> P.t) =
      in_parallel k (\j -> fold (+) 0 rows (\i -> P.to_f64 (f j i) * P.to_f64 image[i, j]))
    let (scores, components, singular) =
      if a.wide
      then let components = L.orthonormal_rows image
           let singular = map f64.abs (along (\j i -> components[j, i]))
           let scores = in_parallel n (\i -> tabulate k (\j -> vector j i P.* P.f64 singular[j]))
           in (scores, components :> [k][d]P.t, singular)
      else let components = in_parallel k (\j -> tabulate d (vector j))
           in (image :> [n][k]P.t, components, map f64.sqrt (along (\j i -> image[i, j])))
    -- The eigenvalues and the last pass measure the same thing in two ways.
    let slack = f64.sqrt L.epsilon * squares
    let converged = fold (&&) true k (\j -> f64.abs (singular[j] ** 2 - eigenvalues[j]) <= slack)
    in assert converged (scores, components, singular)
}
