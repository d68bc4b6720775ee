-- | Products with the centred data, which is never stored whole: a block at a time is looked up
-- and centred into the cache, and multiplied there.
--
-- The data is also seen as a matrix A of `long` rows and `short` columns: samples by features, or
-- the transpose if it `is_wide`.

import "../matrix"
import "../numbers"
import "../parts"
import "../precision"
import "products"
import "tile"

-- | `(x - centre) * weight`, samples by features.
type~ centred 't [d] = {x: matrix t, centre: [d]t, weight: [d]t}

def is_wide 't [d] (a: centred t [d]) = a.x.samples <= d

def long 't [d] (a: centred t [d]) = i64.max a.x.samples d

def short 't [d] (a: centred t [d]) = i64.min a.x.samples d

-- | Like `reading`, for a block of `x`. Its codes are copied first: that short loop has many rows
-- on their way from memory at once, where the lookups would wait for each row in turn.
local
#[inline]
def reading_block 't 'r (x: matrix t) (samples: range) (features: range)
                  (use: (i64 -> i64 -> t) -> r) : r =
  let cut [c] (codes: [c]u16) =
    let rows = if c == 0 then 0 else samples.count
    -- The caller keeps the block within x.
    in #[unsafe]
       loop block = buffer (rows * features.count) 0 for i < rows do
         let first = (samples.first + i) * x.features + features.first
         in loop block for j < features.count do
              block with [i * features.count + j] = codes[first + j]
  let codes = {low = cut x.codes.low, high = cut x.codes.high}
  let (stride, sample, feature) =
    if is_coded x then (features.count, 0, 0) else (x.features, samples.first, features.first)
  in reading {samples = x.samples, features = stride, values = x.values, codes} (\value ->
       use (\i j -> value (sample + i) (feature + j)))

module centred (P: precision) = {
  local module Products = P.products
  local def width = Products.width

  -- | An odd number of cache lines, so that a column's values do not compete for a few cache sets.
  local def stride_for (columns: i64) = (ceil_div columns width | 1) * width

  -- | A block of the centred data, with rows padded by zeros to `stride`.
  --
  -- **Work** and **span:** its size.
  local
  #[noinline]
  def block [d] (a: centred P.t [d]) (samples: range) (features: range) (stride: i64) : []P.t =
    -- The callers keep the block within x, and `stride` is at least `features.count`.
    #[unsafe]
    reading_block a.x samples features (\value ->
      let whole_vectors = features.count // width
      let centred i j =
        let feature = features.first + j
        in P.((value i j - a.centre[feature]) * a.weight[feature])
      in loop out = buffer (samples.count * stride) (P.i64 0) for i < samples.count do
           let out =
             loop out for s < whole_vectors do
               P.lanes.store out (i * stride + s * width)
                             (P.lanes.build (\lane -> centred i (s * width + lane)))
           in loop out for j in whole_vectors * width..<stride do
                out with [i * stride + j] = if j < features.count then centred i j else P.i64 0)

  -- | Some rows and columns of the data, if `upright`, or else of its transpose, as either factor.
  def panel [d] (a: centred P.t [d]) (upright: bool) (rows: range) (columns: range) =
    let (samples, features) = if upright then (rows, columns) else (columns, rows)
    let stride = stride_for features.count
    let values = block a samples features stride
    let (by_sample, by_feature) = (Products.rows stride values, Products.columns stride values)
    in if upright then {rows = by_sample, columns = by_feature}
       else {rows = by_feature, columns = by_sample}

  -- | Rows of A in a panel of `gram_times`. With 1,000 columns it fits the second-level cache.
  local def panel_rows = 2 * row_unit

  -- | `transpose A * A * strip`, in one pass: each panel serves both products.
  --
  -- **Work:** `2 * long * short * width`. **Span:** that over `most_parts`.
  #[noinline]
  def gram_times [d] [s] (a: centred P.t [d]) (strip: [s]P.t) : [s]P.t =
    let m = short a
    let cuts = {band = m, layers = parts_for (long a) panel_rows, run = panel_rows}
    in Products.in_parts cuts {rows = m, columns = width, terms = long a} (\all run ->
         let {rows, columns} = panel a (!(is_wide a)) run all
         let half = Products.product {rows = run.count, columns = width, terms = m}
                                     rows (Products.strips m strip)
         in Products.product {rows = m, columns = width, terms = run.count}
                             columns (Products.strips run.count half))
       |> sized s

  -- | Features in a block of `scores`: with `row_unit` samples, it fits the second-level cache.
  local def block_features = 1000i64

  -- | The inner products of each of the `n` samples with each of the `vectors`.
  --
  -- **Work:** `n * d * k`. **Span:** that over `most_parts`, or less.
  #[noinline]
  def scores [d] [k] (a: centred P.t [d]) (n: i64) (vectors: [k][d]P.t) : [n][k]P.t =
    let shape = {rows = n, columns = k, terms = d}
    let right = Products.in_strips k d (Products.rows d (flatten vectors))
    let band samples features =
      let stride = stride_for features.count
      in Products.product {rows = samples.count, columns = k, terms = features.count}
                          (Products.rows stride (block a samples features stride))
                          (Products.skip 0 features.first right)
    in Products.in_parts (Products.cuts_for row_unit block_features shape) shape band
       |> sized (n * k)
       |> unflatten

  -- | Features in a block of `combinations`: a few cache lines of each sample's codes.
  local def combined_features = stride_for (15 * width)

  -- | `k` sums of the samples, each weighted by one vector of `weights`, and their lengths. If
  -- `normalised`, each is divided by its length, or is 0 if that is too short to measure.
  --
  -- **Work:** `n * d * k`. **Span:** `n * k * combined_features + d`.
  #[noinline]
  def combinations [d] [p] (a: centred P.t [d]) (normalised: bool) (k: i64)
                   (weights: factor P.t [p]) : ([k][d]P.t, [k]f64) =
    let (n, size) = (a.x.samples, combined_features)
    -- With room for one more row, this memory serves the model's basis afterwards.
    let (count, room) = (ceil_div d size, (k + 1) * size)
    let blocks = flat (in_parallel count (\b ->
      let values = block a (whole_range n) (subrange (whole_range d) size b) size
      let sums = Products.product {rows = k, columns = size, terms = n}
                                  weights (Products.columns size values)
      in buffer room (P.i64 0) with [:length sums] = sums))
    let row i =
      -- j is under `size`, and `piece` keeps the features under d. A block is padded with zeros.
      #[unsafe]
      let value b j = blocks[b * room + i * size + j]
      let square = long_sum count (\b -> sum_of_squares size (\j -> P.to_f64 (value b j)))
      let scale = P.f64 (if !normalised then 1
                         else if square > P.least_square then 1 / f64.sqrt square else 0)
      in ( loop row = buffer d (P.i64 0) for b < count do
             loop row for j < piece d size b do row with [b * size + j] = scale P.* value b j
         , f64.sqrt square
         )
    in unzip (in_parallel k row)
}
