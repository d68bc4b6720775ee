-- | The leading eigenpairs of a positive semi-definite operator, by block Lanczos.
--
-- The basis grows a strip at a time and is kept fully orthonormal. The eigenpairs of the operator's
-- projection onto it, the Ritz pairs, are examined now and then. The images of the basis are kept
-- too, so that the true residuals cost no further use of the operator.

import "../parts"
import "../precision"
import "accuracy"
import "dense"
import "orthonormal"

-- | Descending values, and their vectors as rows. They mean nothing unless `converged`.
type eigenpairs 't [k] [m] = {values: [k]f64, vectors: [k][m]t, converged: bool}

-- | `step_cost` is the multiply-adds that take as long as the operator does. Another method would
-- take as long as `budget` steps.
type costs = {step_cost: i64, budget: i64}

-- | After `steps`, the worst residual was `e ** shortfall` times its goal. The Ritz pairs are next
-- examined after `next` steps, unless the iteration is `abandoned`.
local type schedule = {steps: i64, shortfall: f64, next: i64, abandoned: bool}

-- | Examining the Ritz pairs takes as long as this many multiply-adds for each projected entry.
local def examination_cost = 1500f64

-- | An examination can cost more than many steps, so the next is put where the rate of progress
-- so far should reach the goal.
local
def reschedule (width: i64) ({step_cost, budget}: costs) (last: schedule) (shortfall: f64)
               : schedule =
  let steps = last.next
  let rate = (last.shortfall - shortfall) / f64.i64 (steps - last.steps)
  let needed = if shortfall > 0 && rate > 0 then shortfall / rate else f64.i64 steps
  let examination = examination_cost * f64.i64 (steps * width) ** 2 / f64.i64 step_cost
  -- Convergence speeds up as it goes, so `needed` is too high: by a third, or up to twice.
  let more = i64.max 1 (i64.f64 (f64.min (0.7 * needed + examination / 2) (f64.i64 steps / 2)))
  let too_slow = last.steps > 0 && needed / 2 > f64.i64 budget
  in {steps, shortfall, next = i64.min (steps + more) (2 * budget),
      abandoned = too_slow || steps >= 2 * budget}

module lanczos (P: precision) = {
  module Accuracy = accuracy P
  module Orthonormal = orthonormal P
  local module Products = P.products
  local def width = Products.width

  -- | A strip of start vectors sees at most `width` copies of an eigenvalue, and a missed copy
  -- leaves no residual. So if that many are seen, and another would displace a result, we cannot
  -- stop until the trace rules it out: no eigenvalue but the first `k` is over
  -- `values[k] + unseen`.
  local
  def may_hide_copies [n] (k: i64) (trace: f64) (values: [n]f64) : bool =
    let unseen = trace - long_sum n (\i -> values[i])
    in fold (||) false (k - width) (\i ->
         let blur = Accuracy.goal k values i + Accuracy.rounding n * values[0] / 4
         -- Values that are a few residuals apart have not been told apart.
         let fills_a_strip = values[i] - values[i + width - 1] <= 16 * blur
         in fills_a_strip && values[i] - values[k - 1] > blur
            && unseen > (values[i] - values[k]) / 2)

  -- | A Krylov basis of `count` rows and the operator's `images` of them. For each strip in turn,
  -- `projected` has the overlaps of its image with the basis up to itself. `next` is the strip to
  -- add, and `coupling` its overlaps with the last image.
  local
  type krylov [s] [b] [i] [p] [c] =
    { count: i64, basis: [b]P.t, images: [i]P.t, projected: [p]P.t
    , next: [s]P.t, coupling: [c]P.t
    }

  local def projected_size (strips: i64) = strips * (strips + 1) // 2 * width * width

  -- | The first `used` values and then `more`, in an array whose size is a power of two, so that
  -- the memory of earlier steps fits again.
  local
  #[inline]
  def joined [n] (used: i64) (values: []P.t) (more: [n]P.t) : *[]P.t =
    let room = 1 << (64 - i64.i32 (i64.clz (used + n - 1)))
    in buffer room (P.i64 0) with [:used] = values[:used] with [used:used + n] = more

  -- | Add the next strip to the basis, given its `image`.
  local
  #[inline]
  def grow [s] [b] [i] [p] [c] (m: i64) (space: krylov [s] [b] [i] [p] [c]) (image: [s]P.t)
           : krylov [s] [] [] [] [] =
    let count = space.count + width
    let basis = joined (space.count * m) space.basis (Orthonormal.as_rows m width space.next)
    let overlaps = Orthonormal.overlaps m basis (whole_range count) image
    -- But for rounding, the image overlaps only the last two strips.
    let next = Orthonormal.extend m basis count (i64.max 0 (count - 2 * width)) width image
    in { count, basis, next
       , images = joined (space.count * m) space.images (Orthonormal.as_rows m width image)
       , projected = joined (projected_size (space.count // width)) space.projected overlaps
       , coupling = Orthonormal.cross m next image
       }

  -- | The first `k` Ritz values, the basis's weights in their vectors, the `shortfall`, and whether
  -- to stop. The last strip's weights and `coupling` give the residuals, but for rounding.
  local
  #[noinline]
  def examine (k: i64) (trace: f64) (n: i64) (projected: []P.t) (coupling: []P.t) =
    let element i j = P.to_f64 projected[projected_size (i // width) + j * width + i %% width]
    let (values, weights) = eigenpairs n k element
    let along i next =
      fold (+) 0 width (\c -> P.to_f64 coupling[next * width + c] * weights[i, n - width + c])
    let residual i = f64.sqrt (fold (+) 0 width (\next -> along i next ** 2))
    let shortfall = f64.log (fold f64.max 0 k (\i -> residual i / Accuracy.goal k values i))
    in { values = take k values
       , weights = flatten (each (each P.f64) weights)
       , shortfall
       , finished = shortfall <= 0 && !(may_hide_copies k trace values)
       }

  -- | The Ritz vectors that `weights` give, checked by their true residuals.
  local
  #[noinline]
  def ritz_pairs [k] (m: i64) (terms: i64) (n: i64) (values: [k]f64) (weights: []P.t)
                     (basis: []P.t) (images: []P.t) : eigenpairs P.t [k] [m] =
    let combined [r] (rows: [r]P.t) =
      Products.matmul (unflatten (sized (k * n) weights)) (unflatten (take (n * m) rows))
    let vectors = combined basis
    in {values, vectors, converged = Accuracy.are_eigenpairs terms values vectors (combined images)}

  -- | The result of a method that was not tried, or gave up.
  def not_found (k: i64) (m: i64) : eigenpairs P.t [k] [m] =
    {values = replicate k 0, vectors = unflatten (buffer (k * m) (P.i64 0)), converged = false}

  def start_strip (m: i64) : []P.t = in_order (m * width) (\i -> P.f64 (start_value i))

  -- | Steps before the first examination: a basis is seldom good before it has 4 k vectors.
  local def least_steps (k: i64) = ceil_div (4 * k) width + 1

  -- | The first `k` eigenpairs of `apply`, which maps a strip of `m` rows to its image by sums of
  -- up to `terms` terms. It takes at most twice the `budget` of steps, which must be at least
  -- `least_steps k` and leave room for one more strip.
  --
  -- **Work,** beyond `apply`: `m * n ** 2 + n ** 3` for a basis of n. **Span:** `m * n + n ** 3`.
  def leading [s] (m: i64) (k: i64) (terms: i64) (trace: f64) (costs: costs)
              (apply: [s]P.t -> [s]P.t) (start: [s]P.t) : eigenpairs P.t [k] [m] =
    let next = Orthonormal.extend m [] 0 0 width start
    let empty = {count = 0, basis = [], images = [], projected = [], next, coupling = []}
    -- Before any step, a vector is wrong by about its own length.
    let first = {steps = 0, shortfall = -(f64.log P.tolerance), next = least_steps k,
                 abandoned = false}
    let (space, _, ritz) =
      loop (space, schedule, ritz) =
             (empty, first, {values = replicate k 0, weights = [], finished = false})
      while !ritz.finished && !schedule.abandoned do
        let space = loop space for _step < schedule.next - schedule.steps do
                      grow m space (apply space.next)
        let {values, weights, shortfall, finished} =
          examine k trace space.count space.projected space.coupling
        in (space, reschedule width costs schedule shortfall, {values, weights, finished})
    in if !ritz.finished then not_found k m
       else ritz_pairs m terms space.count ritz.values ritz.weights space.basis space.images
}
