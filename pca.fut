-- | PCA with quantile normalisation. A matrix has samples in rows and features in columns.
--
-- Each job is written once, for either precision. The entry points for float64 are here, and those
-- for float32 in `fut/pca_f32.fut`, so that neither is compiled for the other's sake. A job never
-- fails on bad data: its result has a `refusal`.

import "fut/batches"
import "fut/matrix"
import "fut/method"
import "fut/parts"
import "fut/precision"

-- | What projection needs of a model. `used` are positions among the kept features, and
-- `deviation` is empty if they are not scaled. `shifts` has a row for each batch that was removed.
type fitted 't [t] [k] [u] [s] [b] =
  { target: [t]t, used: [u]i64, mean: [u]t, deviation: [s]t, components: [k][u]t
  , shifts: [b][u]f64
  }

module jobs (P: precision) = {
  module Method = method P

  -- | The matrix whose transpose is given, as Fortran's order and most tables hold it.
  def transposed = Method.Samples.transposed

  -- | The filter: for each feature, how many samples have a value of at least `least`.
  def reaching = Method.Samples.reaching

  -- | Up to `k` principal components of the `kept` features of `x`.
  def fit [n] [width] [d] [m] [c] [p] (x: [n][width]P.t) (kept: [d]i64) (k: i64) (options: options)
          (design: design [m] [c] [p]) =
    let {samples, census, target} = Method.check_and_rank options kept x
    let target = each P.f64 target
    let normalised = Method.normalise options target samples
    let (adjusted, shifts) = Method.adjust options design d samples normalised
    let filled = if options.missing == #mean && has_missing samples
                 then Method.fill_with_means d adjusted
                 else adjusted
    let moments = Method.Batches.settled shifts (Method.Moments.moments d filled)
    let {used, incomplete, constant, scaling, refusal} =
      Method.standardise options (P.to_f64 P.epsilon) samples.refusal moments
    let boxes = Method.boxes_of options.log2 kept used samples.boxes x
    let after = Method.Boxes.after boxes used normalised
    let chosen = select used filled
    let rank = i64.min (n - 1) (length used)
    let k = if refusal == #none then i64.min k rank else 0
    let {scores, basis, singular, squares, converged, route} =
      Method.decompose options.wide_registers n k scaling chosen
    in { model = Method.Model.model_of scaling scores basis singular
       , measures = Method.Measures.measures_of chosen scaling.centre scaling.weight scaling.unit
                                                scores basis (k == rank) squares boxes after
       , features = {used, incomplete, constant}
       , shifts = (select used (plain shifts)).values
       , census, target, route
       , refusal = refusal `or_else` refuse_unless converged #unconverged
       }

  -- | The `kept` features normalised and adjusted, and their target: the `given` one, unless
  -- that is empty.
  def normalize [n] [width] [d] [t] [m] [c] [p] (x: [n][width]P.t) (kept: [d]i64) (given: [t]P.t)
                (options: options) (design: design [m] [c] [p]) =
    let {samples, target, census = _} = Method.check_and_rank options kept x
    let target = if t == 0 then each P.f64 target else given
    let rows = if samples.refusal == #none then n else 0
    let normalised = Method.normalise options target samples
    let (adjusted, shifts) = Method.adjust options design d samples normalised
    in { normalized = written_out rows d adjusted
       , target
       , refusal = samples.refusal `or_else` refuse_unless (are_finite shifts) #out_of_range
       }

  -- | The scores of new samples in a `model` and, if `measured`, their measures. A missing value
  -- is refused only in a used feature, and there it may get the model's mean or a low value.
  def project [n] [width] [d] [t] [k] [u] [s] [b] [m] (x: [n][width]P.t) (kept: [d]i64)
              (model: fitted P.t [t] [k] [u] [s] [b]) (batch: [m]i64)
              (options: options) (measured: bool) =
    let gaps = if options.missing == #low then #low else #drop
    let {samples, census, target = _} = Method.check_and_rank (options with missing = gaps) kept x
    let normalised = Method.normalise options model.target samples
    let lowered = if fills_low options samples then Method.Low.fill (replicate d true) normalised
                  else normalised
    let chosen = select model.used lowered
    let chosen = if b == 0 then chosen else Method.Batches.less_shifts batch model.shifts chosen
    let incomplete = has_missing samples && Method.has_nan chosen
    let filled = if incomplete then Method.Missing.fill model.mean chosen else chosen
    let divisor j = if options.scale then model.deviation[j] else P.i64 1
    let weight = in_order u (\j -> P.i64 1 P./ divisor j)
    let centred = {x = filled, centre = model.mean, weight, wide_registers = options.wide_registers}
    let scores = Method.Svd.scores centred n k model.components
    let rows = if measured then n else 0
    let boxes = Method.boxes_of options.log2 kept model.used samples.boxes (take rows x)
    in { scores, census
       , measures = Method.Measures.measures_of filled model.mean weight 1 (take rows scores)
                                                model.components (k == u) [] boxes
                                                (Method.Boxes.after boxes model.used normalised)
       , refusal = samples.refusal
                   `or_else` refuse_unless (!incomplete || options.missing == #mean) #bad_value
                   `or_else` refuse_unless (Method.all_finite scores) #out_of_range
       }

  -- | Each sample's total, and how many of its values are detected, missing and infinite.
  def census [n] [width] (x: [n][width]P.t) = (Method.Samples.survey false [] x).0

  -- | `[1 | scores] * basis`.
  def reconstruct [n] [k] [terms] [u] (scores: [n][k]P.t) (basis: [terms][u]P.t) =
    Method.Svd.matmul (Method.Model.design_of n k (\i j -> scores[i, j])) (basis :> [1 + k][u]P.t)
}

local module Jobs = jobs double

entry transposed_f64 x = Jobs.transposed x
entry reaching_f64 x least = Jobs.reaching least x
entry fit_f64 x kept k options design = Jobs.fit x kept k options design
entry normalize_f64 x kept target options design = Jobs.normalize x kept target options design
entry project_f64 x kept model batch options measured =
  Jobs.project x kept model batch options measured
entry census_f64 x = Jobs.census x
entry reconstruct_f64 scores basis = Jobs.reconstruct scores basis
