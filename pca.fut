-- | PCA with quantile normalisation. A matrix has samples in rows and features in columns.
--
-- Each job is written once and has an entry point for float64 and one for float32.

import "fut/method"
import "fut/precision"

module jobs (P: precision) = {
  module M = method P

  -- | Take logarithms, normalise, choose features, centre, scale and decompose. The model is
  -- `design * basis`, where `design` is `[1 | scores]` and `basis` is `[mean; components]`.
  def fit [n] [d] (x: [n][d]P.t) k log2 quantile mean_ties drop_missing top scale =
    let (prepared, target) = M.prepare log2 quantile mean_ties drop_missing [] x
    let (model, used, incomplete, constant) = M.fit n d k top scale prepared
    in ( model.design, model.basis, model.components, model.explained, model.total
       , model.divisor, target, used, incomplete, constant
       )

  -- | The normalised matrix and its target: the given one or, if that is empty, the matrix's own.
  def normalize [n] [d] (x: [n][d]P.t) target log2 mean_ties =
    let (prepared, target) = M.prepare log2 true mean_ties true target x
    in (M.values n d prepared, target)

  -- | The scores of new samples in a fitted model. An empty target means no normalisation.
  def project [n] [d] [k] [u] (x: [n][d]P.t) target log2 mean_ties used mean divisor
                              (components: [k][u]P.t) =
    let (prepared, _) = M.prepare log2 (!(null target)) mean_ties true target x
    in M.project n used mean divisor components prepared

  -- | `[1 | scores] * basis`.
  def reconstruct [n] [k] [r] [u] (scores: [n][k]P.t) (basis: [r][u]P.t) =
    M.reconstruct scores (basis :> [1 + k][u]P.t)
}

module f64_jobs = jobs double
module f32_jobs = jobs single

entry fit_f64 x k log2 quantile mean_ties drop_missing top scale =
  f64_jobs.fit x k log2 quantile mean_ties drop_missing top scale

entry fit_f32 x k log2 quantile mean_ties drop_missing top scale =
  f32_jobs.fit x k log2 quantile mean_ties drop_missing top scale

entry normalize_f64 x target log2 mean_ties = f64_jobs.normalize x target log2 mean_ties
entry normalize_f32 x target log2 mean_ties = f32_jobs.normalize x target log2 mean_ties

entry project_f64 x target log2 mean_ties used mean divisor components =
  f64_jobs.project x target log2 mean_ties used mean divisor components

entry project_f32 x target log2 mean_ties used mean divisor components =
  f32_jobs.project x target log2 mean_ties used mean divisor components

entry reconstruct_f64 scores basis = f64_jobs.reconstruct scores basis
entry reconstruct_f32 scores basis = f32_jobs.reconstruct scores basis
