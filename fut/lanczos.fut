-- | The leading eigenpairs of a positive semi-definite operator, by block Lanczos.
--
-- The basis grows a strip at a time and is kept fully orthonormal, so the operator is a band matrix
-- in it. The iteration stops when the residuals are small, or when the basis is complete and the
-- answer exact. It therefore serves flat spectra, repeated eigenvalues and any k, not only easy cases.

import "band"
import "orthonormal"
import "parts"
import "precision"

module lanczos (P: precision) = {
  open orthonormal P

  -- | The residual allowed for Ritz pair `i`. A residual is orthogonal to the basis, so it tilts the
  -- vector by its size over the gap to the eigenvalues that the basis has not yet caught.
  def allowed [n] (k: i64) (values: [n]f64) (i: i64) : f64 =
    let gap = values[i] - values[i64.min (k + width) n - 1]
    in f64.max (P.tolerance * gap) (f64.max (2 * epsilon * values[0]) 1e-290)

  -- | A strip of start vectors sees at most `width` copies of an eigenvalue. If it has seen that
  -- many, and the trace leaves room for another that would displace a result, we cannot stop.
  local
  def may_hide_copies [n] (k: i64) (trace: f64) (values: [n]f64) : bool =
    let unseen = trace - fold (+) 0 n (\i -> values[i])
    in fold (||) false (k - width) (\i ->
         let close = 16 * allowed k values i
         in values[i] - values[i + width - 1] <= close
            && values[i] - values[k - 1] > 2 * close
            && unseen > values[i] / 2)

  -- | How far the worst residual is from its allowance, as a logarithm. The band's entries below
  -- row `n` couple the last strip to the next, and are all that the residuals are made of.
  local
  def shortfall [n] [k] [b] (lower: [n][b]f64) (values: [n]f64) (vectors: [k][n]f64) : f64 =
    let residual i =
      f64.sqrt (fold (+) 0 width (\row ->
        fold (+) 0 (width - row) (\back ->
          lower[n - 1 - back, row + 1 + back] * vectors[i, n - 1 - back]) ** 2))
    in f64.log (fold f64.max 1e-9 k (\i -> residual i / allowed k values i))

  -- | Add a strip to the basis, given the operator's `image` of it, and find the next strip.
  #[inline]
  def grow [m] [b] [n] (basis: [b]P.t) (lower: [n][width + 1]f64)
                       (strip: [m * width]P.t) (image: [m * width]P.t)
           : (*[]P.t, [][width + 1]f64, [m * width]P.t) =
    let live = i64.min width (m - n)
    let count = n + live
    -- The compiler would copy a basis that was updated in place, spare room included, to pass it
    -- on. The room doubles so that freed arrays fit again.
    let room = if count * m <= b then b else i64.min m (2 * count) * m
    let rows = sized (count * m - n * m) (flatten (columns_of live strip))
    let basis = buffer room (P.i64 0) with [:n * m] = basis[:n * m] with [n * m:count * m] = rows
    let next = if count == m then strip
               else extend basis count (2 * width) (i64.min width (m - count)) image
    let (within, across) = (cross m strip image, cross m next image)
    let element j o =
      P.to_f64 (if j + o < width then within[(j + o) * width + j]
                else across[(j + o - width) * width + j])
    in (basis, lower ++ in_order live (\j -> in_order (width + 1) (element j)), copy next)

  -- | The first `k` Ritz values and the basis's coefficients in their vectors, whether they have
  -- `converged`, and by how many factors of e the residuals are still `short` of it.
  def examine [n] (m: i64) (k: i64) (trace: f64) (lower: [n][width + 1]f64) =
    let (values, vectors) = band_eigenpairs k lower
    let short = if n == m then 0 else shortfall lower values vectors
    let converged = n == m || (short <= 0 && !(may_hide_copies k trace values))
    in {values = take k values, vectors, converged, short}

  -- | The combinations of the basis's rows that `vectors` give, as columns in strips.
  #[noinline]
  def combine [k] [n] (m: i64) (basis: []P.t) (vectors: [k][n]f64) : []P.t =
    let strips = ceil_div k width
    in flatten (loop out = replicate strips (zeros (m * width)) for s < strips do
         let weights = strip_of n k (\i j -> P.f64 vectors[j, i]) s
         in out with [s] = multiply basis (strided 0 1 m) m n weights)

  -- | A look at the Ritz pairs takes as long as this many multiply-adds for each entry of its matrix.
  local def look_cost = 1000f64

  -- | The `k` largest eigenvalues of `apply`, whose trace is `trace`, and their vectors in strips.
  -- `start` is any strip. The result means nothing unless `converged`, which is false only if the
  -- iteration gave up because it expected to take more than `patience` further steps. `apply` takes
  -- as long as `step_cost` multiply-adds.
  def leading [m] (apply: [m * width]P.t -> [m * width]P.t) (trace: f64) (k: i64) (patience: i64)
                  (step_cost: i64) (start: [m * width]P.t)
                  : {converged: bool, values: [k]f64, vectors: []P.t} =
    let no_band: [][width + 1]f64 = []
    let first = extend [] 0 0 (i64.min width m) start
    -- A look at the Ritz pairs can cost more than many steps, so looks follow the rate of progress.
    let first_look = ceil_div (4 * k) width + 1
    let (basis, _, _, _, _, values, vectors, converged, _) =
      loop (basis, lower, strip, (done, before), planned, _, _, converged, hopeful) =
             (zeros 0, no_band, first, (0, -(f64.log P.tolerance)), first_look,
              replicate k 0, replicate k (replicate 0 0), false, true)
      while hopeful && !converged do
        let steps = i64.min (done + planned) (ceil_div m width)
        let (basis, lower, strip) =
          loop (basis, lower, strip) for _step < steps - done do grow basis lower strip (apply strip)
        let {values, vectors, converged, short} = examine m k trace lower
        let rate = (before - short) / f64.i64 (steps - done)
        let needed = if short > 0 && rate > 0 then short / rate else f64.i64 steps
        -- Convergence speeds up as it goes, so the estimate is too high.
        let look = look_cost * f64.i64 (steps * width) ** 2 / f64.i64 step_cost
        let planned = i64.max 1 (i64.f64 (f64.min (0.7 * needed + look / 2) (f64.i64 steps / 2)))
        let hopeful = steps + planned <= 2 * patience && (done == 0 || needed / 2 <= f64.i64 patience)
        in (basis, lower, strip, (steps, short), planned, values, vectors, converged, hopeful)
    in {converged, values, vectors = if converged then combine m basis vectors else []}

  def start_value (i: i64) : P.t = P.f64 (noise (-1) i)

  -- | A strip of pseudo-random vectors.
  def random_strip (m: i64) : [m * width]P.t = in_order (m * width) start_value

  -- | `leading`, to the end, for a matrix of `m` by `m` that is stored.
  #[noinline]
  def leading_of (a: []P.t) (layout) (m: i64) (trace: f64) (k: i64) : ([k]f64, []P.t) =
    let apply strip = multiply a layout m m strip
    -- Starting within the range keeps the vectors exactly clear of the null space.
    let start = apply (random_strip m)
    let {converged, values, vectors} = leading apply trace k (1 << 40) (m * m * width) start
    in assert converged (values, vectors)
}
