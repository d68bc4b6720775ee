-- | Remove batch effects as limma's `removeBatchEffect` does: fit each feature by least squares to
-- ones, some covariates to keep and the batches, and subtract the batches' part.
--
-- Features are fitted side by side, a stretch at a time, so every inner loop is along a stretch.

import "matrix"
import "moments"
import "numbers"
import "parts"

-- | Samples with the same terms form a cell. `members` lists the samples cell by cell, and a cell's
-- are those before its `end`. The last `count - 1` terms are the batches, coded to sum to zero.
-- With a `count` of 0 there is nothing to remove.
type design [n] [c] [p] =
  {count: i64, batch: [n]i64, members: [n]i64, ends: [c]i64, terms: [c][p]f64}

def no_batches () : design [0] [0] [0] =
  {count = 0, batch = [], members = [], ends = [], terms = []}

-- | A term with less than this share of its square left by the earlier ones is made of them.
-- Its coefficient is unknown, and counts as 0.
local def least_share = 1e-12f64

-- | The features in a stretch. With gaps, each has `p * p` sums of its own.
local
def stretch_for (d: i64) (p: i64) =
  8 * i64.max 1 (i64.min (i64.min 128 (ceil_div d 64)) (4096 // i64.max 1 (p * p)))

-- | Add `weight` times a stretch to row `row` of `sums`.
local
#[inline]
def add_to [s] [w] (row: i64) (weight: f64) (stretch: [w]f64) (sums: *[s]f64) : *[s]f64 =
  -- The callers keep the row within the sums.
  #[unsafe]
  if weight == 0 then sums
  else loop sums for j < w do sums with [row * w + j] = sums[row * w + j] + weight * stretch[j]

-- | Add the upper half of a cell's products of terms, each feature's `counts` times.
local
#[inline]
def add_products [s] [p] [w] (terms: [p]f64) (counts: [w]f64) (products: *[s]f64) : *[s]f64 =
  loop products for t < p do
    if terms[t] == 0 then products
    else loop products for r in t..<p do add_to (t * p + r) (terms[t] * terms[r]) counts products

-- | Eliminate the terms in order, in `w` sets of products. Each pivot gives way to its inverse,
-- or to 0 for an unknown term.
local
#[noinline]
def eliminated [s] (p: i64) (w: i64) (products: *[s]f64) : *[s]f64 =
  -- There are p * p stretches of w.
  #[unsafe]
  let at t r j = (t * p + r) * w + j
  let least = in_order (p * w) (\i -> least_share * products[at (i // w) (i // w) (i %% w)])
  in loop products for t < p do
       let products = loop products for j < w do
         let pivot = products[at t t j]
         in products with [at t t j] = if pivot > least[t * w + j] then 1 / pivot else 0
       in loop products for r in t + 1..<p do
            loop products for c in r..<p do
              loop products for j < w do
                let share = products[at t r j] * products[at t t j] * products[at t c j]
                in products with [at r c j] = products[at r c j] - share

-- | The coefficients of `w` features, from their `sums` with each term. `factor t r j` is from
-- `eliminated`.
local
#[inline]
def solved [s] (p: i64) (w: i64) (factor: i64 -> i64 -> i64 -> f64) (sums: *[s]f64) : *[s]f64 =
  -- There are p stretches of w.
  #[unsafe]
  let less (t: i64) (r: i64) (weight: i64 -> f64) (sums: *[s]f64) : *[s]f64 =
    loop sums for j < w do sums with [t * w + j] = sums[t * w + j] - weight j * sums[r * w + j]
  let sums =
    loop sums for t < p do
      loop sums for r < t do less t r (\j -> factor r t j * factor r r j) sums
  in loop sums for back < p do
       let t = p - 1 - back
       let sums = loop sums for r in t + 1..<p do less t r (factor t r) sums
       in loop sums for j < w do sums with [t * w + j] = sums[t * w + j] * factor t t j

def are_finite [b] [d] (shifts: [b][d]f64) : bool =
  count b (\i -> count d (\j -> !(is_finite shifts[i, j])) > 0) == 0

module batches (R: float) = {
  -- | The shifts of a stretch of `w` features from `first`. `shared` is `eliminated` for features
  -- with no gap, or empty if there are gaps.
  local
  #[noinline]
  def shifts_in [n] [c] [p] [s] (design: design [n] [c] [p]) (shared: [s]f64) (x: matrix R.t)
                (w: i64) (first: i64) : [design.count * w]f64 =
    -- Members are samples of x, and `size` keeps the features within it.
    #[unsafe]
    let size = i64.min w (x.features - first)
    let (sums, products) =
      loop (sums, products) = (replicate (p * w) 0, replicate (if s == 0 then p * p * w else 0) 0)
      for cell < c do
        let start = if cell == 0 then 0 else design.ends[cell - 1]
        let add_up (f: f64 -> f64) = reading x (\value ->
          loop total = replicate w 0 for m in start..<design.ends[cell] do
            let i = design.members[m]
            in loop total for j < size do
                 total with [j] = total[j] + f (R.to_f64 (value i (first + j))))
        let total = add_up (\y -> if f64.isnan y then 0 else y)
        in ( loop sums for t < p do add_to t design.terms[cell, t] total sums
           , if s > 0 then products
             else let counts = add_up (\y -> f64.bool (!(f64.isnan y)))
                  in add_products design.terms[cell] counts products
           )
    let fitted =
      if s > 0 then solved p w (\t r _ -> shared[t * p + r]) sums
      else let own = eliminated p w products in solved p w (\t r j -> own[(t * p + r) * w + j]) sums
    let last = design.count - 1
    in loop shifts = replicate (design.count * w) 0 for b < last do
         loop shifts for j < w do
           let shift = fitted[(p - last + b) * w + j]
           let shifts[last * w + j] = shifts[last * w + j] - shift
           in shifts with [b * w + j] = shift

  -- | What each batch adds to each of the `d` features of `x`, which may have `gaps`.
  --
  -- **Work:** O(n * d + d * p * (c + p)), and with gaps p times the second part.
  #[noinline]
  def shifts_of [n] [c] [p] (design: design [n] [c] [p]) (gaps: bool) (d: i64) (x: matrix R.t)
                : [design.count][d]f64 =
    let members cell = design.ends[cell] - (if cell == 0 then 0 else design.ends[cell - 1])
    let shared =
      if gaps then []
      else eliminated p 1 (loop products = replicate (p * p) 0 for cell < c do
                             add_products design.terms[cell] [f64.i64 (members cell)] products)
    let w = stretch_for d (if gaps then p else 1)
    let parts = flat (in_parallel (ceil_div d w) (\s -> shifts_in design shared x w (s * w)))
    in in_parallel design.count (\b ->
         loop row = buffer d 0 for s < ceil_div d w do
           write (s * w) (piece d w s) (\j -> #[unsafe] parts[(s * design.count + b) * w + j]) row)

  -- | `x` less the `shifts` of each sample's `batch`.
  --
  -- **Work:** O(n * d). **Span:** O(d).
  #[noinline]
  def less_shifts [n] [b] [d] (batch: [n]i64) (shifts: [b][d]f64) (x: matrix R.t) : matrix R.t =
    plain (in_parallel n (\i ->
      let own = shifts[batch[i]]
      in reading x (\value -> in_order d (\j -> R.f64 (R.to_f64 (value i j) - #[unsafe] own[j])))))

  -- | The moments after removal. A deviation is 0 if only rounding is left of it, as when a feature
  -- differed by batch alone: scaling would blow that up. It is infinite if a shift has overflowed.
  #[noinline]
  def settled [b] [d] (shifts: [b][d]f64) (moments: moments [d]) : moments [d] =
    if b == 0 then moments else
    let cells = flat shifts
    let grain = f64.max 1e-12 (R.to_f64 R.epsilon)
    let settle j =
      let size = fold (+) 0 b (\i -> f64.abs cells[i * d + j])
      in if !(is_finite size) then f64.inf
         else if moments.deviation[j] <= grain * size + grain * f64.abs moments.mean[j] then 0
         else moments.deviation[j]
    in moments with deviation = in_stretches d settle
}
