-- | The leading singular vectors of the centred data.
--
-- Those of the short side are eigenvectors of its Gram matrix. Three routes lead to them, and one
-- that is too slow or fails its check gives way to the next. One more pass gives the long side's
-- vectors and the singular values, which thereby keep the data's own accuracy.

import "../basis"
import "../linalg/centred"
import "../linalg/gram"
import "../matrix"
import "../parts"
import "../precision"
import "dense"
import "lanczos"

-- | What found the eigenvectors: Lanczos by passes over the data, Lanczos on the stored Gram
-- matrix, or the dense solver on that. `#none` is for a caller that needed none.
type route = #lanczos_on_data | #lanczos_on_gram | #dense | #none

module svd (P: precision) = {
  module Lanczos = lanczos P
  local module Basis = basis P
  local module Centred = centred P
  local module Gram = gram P
  local module Products = P.products
  local def width = Products.width

  -- Other modules take these from here, so that they are compiled once.
  def basis_of = Basis.basis_of
  def scores = Centred.scores
  def matmul = Products.matmul

  -- | The Gram matrix of the features or, if not `of_features`, of the samples.
  local
  def gram_matrix [d] (a: centred P.t [d]) (of_features: bool) (m: i64) =
    Gram.gram a.wide_registers (if of_features then a.x.samples else d) m (\terms vectors ->
      if of_features then Centred.feature_strips a terms vectors
      else Centred.sample_strips a vectors terms)

  -- | `transpose a * a`.
  def cross_products [d] (a: centred P.t [d]) : [d][d]P.t = gram_matrix a true d

  -- | `vectors * transpose a * a`, for `n` samples.
  def images [d] [k] (a: centred P.t [d]) (n: i64) (vectors: [k][d]P.t) : [k][d]P.t =
    let (sums, _) = Centred.combinations a n k (Products.columns k (flatten (scores a n k vectors)))
    in in_parallel k (\i -> from_blocks d sums.size (P.i64 0) (entry_of sums k i))

  -- | The dense solver takes a millisecond or two for this many rows, and Lanczos no less.
  local def few_rows = 256i64

  -- | The dense solver is the quicker for more than one eigenvector in this many.
  local def rows_a_vector = 16i64

  local
  def by_dense_solver [m] (k: i64) (terms: i64) (matrix: [m * m]P.t) : eigenpairs P.t [k] [m] =
    let (values, vectors) = eigenpairs m k (\i j -> P.to_f64 matrix[i * m + j])
    let (values, cells) = (take k values, flat vectors)
    let vectors = in_parallel k (\i -> in_order m (\j -> P.f64 cells[i * m + j]))
    let images = matmul vectors (unflatten matrix)
    in {values, vectors, converged = Lanczos.Accuracy.are_eigenpairs terms values vectors images}

  -- | The first `k` eigenpairs of a stored positive semi-definite matrix.
  #[noinline]
  def eigenpairs_of [m] (k: i64) (matrix: [m][m]P.t) : (eigenpairs P.t [k] [m], route) =
    let matrix = flat matrix
    let times [s] (strip: [s]P.t) =
      sized s (Products.multiply {rows = m, columns = width, terms = m}
                                 (Products.rows m matrix) (Products.columns width strip))
    -- A basis of m / 2 vectors, twice this budget, costs about as much as the dense solver.
    let costs = {step_cost = m * m * width, budget = m // (4 * width)}
    let trace = long_sum m (\i -> P.to_f64 matrix[i * m + i])
    let pairs = if m <= few_rows || k * rows_a_vector >= m then Lanczos.not_found k m
                else Lanczos.leading m k m trace costs times (Lanczos.start_strip m)
    in if pairs.converged then (pairs, #lanczos_on_gram) else (by_dense_solver k m matrix, #dense)

  -- | A pass over the data costs as much as this many columns of the Gram matrix: more with wide
  -- codes, whose table of values is too large for the cache.
  local def pass_columns (wide_codes: bool) = (if wide_codes then 16 else 8) * width

  -- | About how many passes a spectrum that decays well needs for `k` vectors, as measured on
  -- simulated expression data. The looser tolerance of float32 saves a quarter.
  local
  def expected_passes (k: i64) =
    let passes = 5 + 6 * k // width
    in if P.num_bits == 32 then 3 * passes // 4 else passes

  local
  def short_side [d] (a: centred P.t [d]) (m: i64) (trace: f64) (k: i64)
                 : (eigenpairs P.t [k] [m], route) =
    let columns = pass_columns (has_wide_codes a.x)
    let costs = {step_cost = long a * m * columns // 2, budget = m // columns}
    let pairs = if costs.budget < expected_passes k then Lanczos.not_found k m
                else Lanczos.leading m k (long a) trace costs (Centred.gram_times a)
                                     (Lanczos.start_strip m)
    in if pairs.converged then (pairs, #lanczos_on_data)
       else eigenpairs_of k (gram_matrix a (!(is_wide a)) m)

  -- | Rounding in the Gram matrix is `epsilon` times its first eigenvalue. Divided by anything
  -- under this share of that, it could pass the tolerance.
  local def weak_share = 4 * P.to_f64 P.epsilon / P.tolerance

  -- | The basis of wide data, from the eigenpairs of its samples, and their sums of squares. Its
  -- `lengths` are the singular values. Rounding tilts components towards each other by its size
  -- over their eigenvalues, so only the weak ones need to be made orthogonal.
  local
  def long_side [d] [k] [n] (a: centred P.t [d]) (values: [k]f64) (vectors: [k][n]P.t) =
    let (sums, squares) = Centred.combinations a n k (Products.rows n (flatten vectors))
    let found = basis_of a.centre k sums
    let strong = loop i = 0 while i < k && values[i] > weak_share * values[0] do i + 1
    in if strong == k then (found, squares) else
       let orthogonal = Lanczos.Orthonormal.finish strong (found.basis[1:] :> [k][d]P.t)
       let {basis, signs, lengths = _} = basis_of a.centre k (one_block orthogonal)
       let signs = in_order k (\i -> signs[i] * found.signs[i])
       in ({basis, signs, lengths = found.lengths}, squares)

  -- | Rows that are worth a part of their own in `column_lengths`.
  local def least_rows = 1024i64

  local
  def column_lengths [n] [k] (a: [n][k]P.t) : *[k]f64 =
    let (a, parts) = (flat a, parts_for n least_rows)
    let squares = flat (in_parallel parts (\p ->
      let rows = subrange (whole_range n) (ceil_div n parts) p
      in in_order k (\j ->
           long_sum rows.count (\i -> let x = P.to_f64 a[(rows.first + i) * k + j] in x * x))))
    in in_order k (\j -> f64.sqrt (long_sum parts (\p -> squares[p * k + j])))

  -- | The decomposition of `a`, whose `n` samples' squares add up to `trace`. `k` is from 1 to
  -- the short side. It has `converged` if every true residual is within the tolerance, and every
  -- eigenvalue agrees as well with the square of the singular value that the last pass measured.
  -- `squares` has each sample's sum of squares, if that pass gave them, and is otherwise empty.
  --
  -- **Work:** at most `long * short ** 2`. **Span:** that over `most_parts`, and at most
  -- `short ** 3`.
  #[noinline]
  def svd [d] (a: centred P.t [d]) (n: i64) (trace: f64) (k: i64)
          : {scores: [n][k]P.t, basis: [1 + k][d]P.t, singular: [k]f64, squares: []f64,
             converged: bool, route: route} =
    let m = short a
    let ({values, vectors, converged}, route) = short_side a m trace k
    let ({basis, lengths, signs}, squares) =
      if is_wide a then long_side a values vectors
      else (basis_of a.centre k (one_block vectors), [])
    -- The samples' eigenvectors are their scores, but for rounding over the singular value.
    let (scores, singular) =
      if is_wide a && values[k - 1] > weak_share ** 2 * values[0]
      then let vectors = flat vectors
           let score i j = vectors[j * m + i] P.* P.f64 (signs[j] * lengths[j])
           in (in_parallel n (\i -> in_order k (score i)), lengths)
      else let scores = Centred.scores a n k basis in (scores, column_lengths scores)
    let agree = Lanczos.Accuracy.acceptable (long a) values (\i ->
      f64.abs (singular[i] ** 2 - values[i]))
    in {scores, basis, singular, squares, converged = converged && agree, route}
}
