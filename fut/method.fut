-- | The steps of the method, for either precision. `pca.fut` puts them in order for a matrix in
-- memory, and `blocks.fut` hands them out for one that Dask holds.

import "batches"
import "boxes"
import "eigen/svd"
import "features"
import "low"
import "matrix"
import "measures"
import "missing"
import "model"
import "moments"
import "numbers"
import "parts"
import "precision"
import "ranking/quantile"
import "ranking/rank"
import "samples"

-- | `wide_registers` says that the build has AVX-512. It changes only the speed.
type options =
  { log2: bool, quantile: bool, ties: ties, missing: missing, top: i64, scale: bool
  , wide_registers: bool
  }

-- | Why a result means nothing: a value that cannot be used, a sum that its type cannot hold, or
-- components that failed their check.
type refusal = #none | #bad_value | #out_of_range | #unconverged

-- | The first of two refusals.
def or_else (first: refusal) (second: refusal) = if first == #none then second else first

def refuse_unless (fine: bool) (refusal: refusal) : refusal = if fine then #none else refusal

-- | The kept features of `n` samples, checked. With `quantile`, `x` has their codes but no table
-- yet, and the sort has given `n` boxes. Otherwise it has their values, and there are no boxes.
type~ checked 't [n] [b] = {x: matrix t, observed: [n]i64, boxes: boxes [b], refusal: refusal}

def has_missing 't [n] [b] (samples: checked t [n] [b]) : bool =
  count n (\i -> samples.observed[i] < samples.x.features) > 0

def fills_low 't [n] [b] (options: options) (samples: checked t [n] [b]) : bool =
  options.missing == #low && samples.refusal == #none && has_missing samples

-- | The `used` features, as positions among the kept ones, and how they are centred and weighted.
type standardised 't [u] =
  {used: [u]i64, incomplete: i64, constant: i64, scaling: scaling t [u], refusal: refusal}

module method (P: precision) = {
  module Batches = batches P
  module Boxes = boxes P
  module Low = low P
  module Measures = measures P
  module Missing = missing P
  module Model = model P
  module Moments = moments P
  module Quantile = quantile P
  module Rank = rank P
  module Samples = samples P
  module Svd = svd P

  -- | Check the `kept` features of `x`, take their logarithm if asked, and with `quantile` rank
  -- them. The `target` is then the mean of the sorted samples, and otherwise empty.
  #[noinline]
  def check_and_rank [n] [width] [d] (options: options) (kept: [d]i64) (x: [n][width]P.t)
                     : {samples: checked P.t [n] [], census: [n]census, target: []f64} =
    let (x, census, validity, boxes, target) =
      if options.quantile
      then let {codes, target, census, validity, boxes} = Rank.rank options.log2 kept x
           in ({samples = n, features = d, values = [], codes}, census, validity, boxes, target)
      else let (census, validity) = Samples.survey options.log2 kept x
           in (Samples.unnormalised options.log2 kept x, census, validity, no_boxes (), [])
    let least = if options.missing == #raise then d else if options.quantile then 2
                else i64.bool (options.missing == #low)
    let is_bad i = census[i].infinite > 0 || validity[i].invalid > 0 || validity[i].observed < least
    let refusal = refuse_unless (count n is_bad == 0) #bad_value
    in {samples = {x, observed = each (.observed) validity, boxes, refusal}, census, target}

  -- | The samples mapped to the `target`, whose `table` of codes is given. They stay as codes if
  -- that table serves them all, or if they are refused anyway.
  def normalise_with [n] [b] [t] [c] (options: options) (target: [t]f64) (table: [c]P.t)
                     ({x, observed, refusal, boxes = _}: checked P.t [n] [b]) : matrix P.t =
    let mapped [v] [l] [h] (x: sized_matrix P.t [v] [l] [h]) =
      if !options.quantile then x
      else if share_a_table options.ties x.features observed || refusal != #none
      then {samples = n, features = x.features, values = table, codes = x.codes}
      else Quantile.expand options.ties target x.features x.codes observed
    in mapped x

  -- | The target is in the model's own type, so that new samples get the very same values.
  #[noinline]
  def normalise [n] [b] [t] (options: options) (target: [t]P.t)
                (samples: checked P.t [n] [b]) : matrix P.t =
    let target = each P.to_f64 target
    let table = Quantile.table_of target (if options.quantile then samples.x.features else 0)
    in normalise_with options target table samples

  -- | The `samples`, once they are normalised to `x`, with any low values filled in and batches
  -- removed; and the batches' shifts.
  def adjust [n] [b] [m] [c] [p] (options: options) (design: design [m] [c] [p]) (d: i64)
             (samples: checked P.t [n] [b]) (x: matrix P.t) : (matrix P.t, [][d]f64) =
    let adjusted [v] [l] [h] (x: sized_matrix P.t [v] [l] [h]) =
      let x = if fills_low options samples then Low.fill (Low.seen d x) x else x
      -- After low filling, only a feature that is never observed has gaps, and it gets no shift.
      let gaps = options.missing != #low && has_missing samples
      in if design.count == 0 || samples.refusal != #none then (x, replicate 0 (replicate d 0))
         else let shifts = Batches.shifts_of design gaps d x
              in (Batches.less_shifts design.batch shifts x, shifts)
    in adjusted x

  -- | `x`, of `d` features, with each one's mean in the place of its missing values.
  def fill_with_means (d: i64) (x: matrix P.t) : matrix P.t =
    Missing.fill (each P.f64 (fillings (Missing.observed_means d x))) x

  -- | Choose the features, and find their centres and weights. `epsilon` is that of the input's
  -- type. After an `earlier` refusal none is chosen, which leaves the later steps nothing to do.
  def standardise [d] (options: options) (epsilon: f64) (earlier: refusal) (moments: moments [d])
                  : standardised P.t [] =
    let overflows = count d (\j -> moments.deviation[j] == f64.inf) > 0
    let earlier = earlier `or_else` refuse_unless (!overflows) #out_of_range
    let top = if earlier == #none then options.top else 0
    let {used, incomplete, constant} = choose top options.scale epsilon moments
    let scaling = Model.scaling_of options.scale used moments
    let refusal = earlier `or_else` refuse_unless scaling.within_range #out_of_range
    in {used, incomplete, constant, scaling, refusal}

  -- | The `k` leading components of `x`, once it is centred and weighted. `k` may be 0.
  def decompose [u] (wide_registers: bool) (n: i64) (k: i64) (scaling: scaling P.t [u])
                    (x: matrix P.t) =
    if k == 0
    then { scores = replicate n (replicate k (P.i64 0)), basis = replicate (1 + k) scaling.centre
         , singular = replicate k 0, squares = [], converged = true, route = #none
         }
    else Svd.svd {x, centre = scaling.centre, weight = scaling.weight, wide_registers} n
                 (scaling.variance * f64.i64 (n - 1)) k

  -- | The boxes of the `used` ones among the `kept` features of `x`. The sort's own serve if that
  -- is all of them.
  def boxes_of [n] [width] [d] [u] [b] (log2: bool) (kept: [d]i64) (used: [u]i64)
               (sorted: boxes [b]) (x: [n][width]P.t) : boxes [n] =
    if u == d && b == n then sorted :> boxes [n]
    else Boxes.boxes_of log2 (each (\j -> kept[j]) used) x

  -- | Whether `x` has a missing value.
  def has_nan (x: matrix P.t) : bool =
    !(is_coded x) && count (length x.values) (\i -> P.isnan x.values[i]) > 0

  def all_finite [n] [k] (scores: [n][k]P.t) : bool =
    let cells = flat scores
    in count (n * k) (\i -> !(is_finite (P.to_f64 cells[i]))) == 0
}
