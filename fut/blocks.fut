-- | The method in pieces, for a matrix that Dask holds as blocks of whole samples. All in float64.
--
-- A is a block's used features, normalised, centred and weighted.

import "basis"
import "boxes"
import "eigen/restarted"
import "matrix"
import "method"
import "missing"
import "model"
import "moments"
import "parts"
import "precision"
import "ranking/codes"

local module Method = method double

-- | A block as it is kept between passes.
type~ block [n] [b] = checked f64 [n] [b]

-- | What turns a block into values. `table` has the value of each code, and so starts with the
-- target. It is empty without `quantile`, and `fillings` are empty unless there are any to make.
-- With `#low`, they only tell which features are ever observed.
type mapping [c] [f] = {options: options, table: [c]f64, fillings: [f]f64}

-- | The `used` features, as positions among the kept ones, with their centres and weights.
type weighting [u] = {used: [u]i64, centre: [u]f64, weight: [u]f64}

local
#[noinline]
def values_of [n] [b] [c] [f] (block: block [n] [b])
              ({options, table, fillings}: mapping [c] [f]) : matrix f64 =
  let target = take (i64.min c block.x.features) table
  let normalised = Method.normalise_with options target table block
  in if f == 0 || !(has_missing block) then normalised
     else if options.missing == #low
     then Method.Low.fill (each (not <-< f64.isnan) fillings) normalised
     else Method.Missing.fill fillings normalised

local
def centred [n] [b] [c] [f] [u] (block: block [n] [b])
            (mapping: mapping [c] [f]) ({used, centre, weight}: weighting [u]) =
  {x = select used (values_of block mapping), centre, weight,
   wide_registers = mapping.options.wide_registers}

-- | For each feature, how many of the samples have a value of at least `least`.
entry reaching (x: [][]f64) least = Method.Samples.reaching least x

-- | The `kept` features as a block, and their `share` of the target of `total` samples.
entry check [n] [width] (x: [n][width]f64) (kept: []i64) options (total: i64) =
  let {samples, census, target} = Method.check_and_rank options kept x
  in {block = samples, census, share = each (* (f64.i64 n / f64.i64 total)) target}

-- | The room that a sample of `d` features takes in a block.
entry row_bytes (quantile: bool) (d: i64) : i64 =
  d * if !quantile then 8 else if needs_wide_codes d then 4 else 2

entry table [d] (target: [d]f64) = Method.Quantile.table_of target d

entry observed_means [n] [b] [c] [f] (block: block [n] [b])
                     (mapping: mapping [c] [f]) : observed_means [] =
  Method.Missing.observed_means block.x.features (values_of block mapping)

entry pooled_means [d] (a: observed_means [d]) (b: observed_means [d]) = pool_means a b

entry fillings_of [d] (means: observed_means [d]) = fillings means

entry moments [n] [b] [c] [f] (block: block [n] [b]) (mapping: mapping [c] [f]) : moments [] =
  Method.Moments.moments block.x.features (values_of block mapping)

entry pooled_moments [d] (a: moments [d]) (b: moments [d]) = pool a b

entry standardise [d] options epsilon (moments: moments [d]) =
  Method.standardise options epsilon #none moments

-- | `transpose A * A`.
entry cross_products [n] [b] [c] [f] [u] (block: block [n] [b])
                     (mapping: mapping [c] [f]) (weighting: weighting [u]) : [u][u]f64 =
  Method.Svd.cross_products (centred block mapping weighting)

-- | `vectors * transpose A * A`.
entry image [n] [b] [c] [f] [u] [k] (block: block [n] [b])
            (mapping: mapping [c] [f]) (weighting: weighting [u]) (vectors: [k][u]f64) =
  Method.Svd.images (centred block mapping weighting) n vectors

-- | The boxes of the used features, which are these `columns` of `x`.
entry boxes (x: [][]f64) (columns: []i64) log2 = Method.Boxes.boxes_of log2 columns x

-- | `A * transpose vectors`, and the samples' measures. `complete` vectors leave no residual.
entry scores [n] [b] [c] [f] [u] [k] (block: block [n] [b])
             (mapping: mapping [c] [f]) (weighting: weighting [u]) (vectors: [k][u]f64)
             (boxes: boxes [n]) (unit: f64) (complete: bool) =
  let a = centred block mapping weighting
  let scores = Method.Svd.scores a n k vectors
  let measures =
    Method.Measures.measures_of a.x a.centre a.weight unit scores vectors complete [] boxes
                                (Method.Boxes.after boxes (iota u) a.x)
  in {scores, measures}

-- | The model, from the scores and vectors of A.
entry model [n] [k] [u] (scaling: scaling f64 [u]) (scores: [n][k]f64) (vectors: [k][u]f64) =
  let singular = in_parallel k (\j -> f64.sqrt (fold (+) 0 n (\i -> scores[i, j] ** 2)))
  let {basis, signs, lengths = _} = Method.Svd.basis_of scaling.centre k (one_block vectors)
  let signed = in_parallel n (\i -> in_order k (\j -> signs[j] * scores[i, j]))
  in Method.Model.model_of scaling signed basis singular

entry add [m] (a: [m]f64) (b: [m]f64) = map2 (+) a b

-- The calling process's share of the eigensolver.

entry eigenvectors [u] (covariance: [u][u]f64) k =
  let (pairs, _) = Method.Svd.eigenpairs_of k covariance
  in (pairs.vectors, pairs.converged)

entry product [n] [m] [k] (a: [n][m]f64) (b: [m][k]f64) = Method.Svd.matmul a b

entry start_vectors = Restarted.start_vectors
entry extend = Restarted.extend
entry overlaps = Restarted.overlaps
entry ritz = Restarted.ritz
entry are_eigenpairs = Restarted.are_eigenpairs
