-- | Products with the centred data, which is never stored whole. Values that meet many vectors are
-- looked up and centred into the cache, a block at a time. Those that meet one strip go straight
-- into registers.
--
-- The data is also seen as a matrix A of `long` rows and `short` columns: samples by features, or
-- the transpose if it `is_wide`.

import "../basis"
import "../matrix"
import "../numbers"
import "../parts"
import "../precision"
import "products"
import "tile"

-- | `(x - centre) * weight`, samples by features. `tile` says what `wide_registers` are for.
type~ centred 't [d] = {x: matrix t, centre: [d]t, weight: [d]t, wide_registers: bool}

def is_wide 't [d] (a: centred t [d]) = a.x.samples <= d

def long 't [d] (a: centred t [d]) = i64.max a.x.samples d

def short 't [d] (a: centred t [d]) = i64.min a.x.samples d

-- | A block of a flat matrix of `width` columns, which is empty if the matrix is.
local
#[inline]
def cut_out 'a [c] (like: a) (cells: [c]a) (width: i64) (rows: range) (columns: range) : []a =
  let count = if c == 0 then 0 else rows.count
  -- The caller keeps the block within the matrix.
  in loop block = buffer (count * columns.count) like for i < count do
       let first = (rows.first + i) * width + columns.first
       in write (i * columns.count) columns.count (\j -> #[unsafe] cells[first + j]) block

-- | Like `reading`, for a block of `x`. Its codes are copied first: that short loop has many rows
-- on their way from memory at once, where the lookups would wait for each row in turn.
local
#[inline]
def reading_block 't 'r (x: matrix t) (samples: range) (features: range)
                  (use: (i64 -> i64 -> t) -> r) : r =
  let codes = { narrow = cut_out 0u16 x.codes.narrow x.features samples features
              , wide = cut_out 0u32 x.codes.wide x.features samples features
              }
  let (stride, sample, feature) =
    if is_coded x then (features.count, 0, 0) else (x.features, samples.first, features.first)
  in reading {samples = x.samples, features = stride, values = x.values, codes} (\value ->
       use (\i j -> value (sample + i) (feature + j)))

module centred (P: precision) = {
  local module Products = P.products
  local module Registers = registers P P.lanes
  local def width = Products.width

  -- | A block of the centred data, as strips of features. The last is padded with zeros.
  --
  -- **Work** and **span:** its size.
  #[noinline]
  def feature_strips [d] (a: centred P.t [d]) (samples: range) (features: range) : []P.t =
    -- The callers keep the block within x.
    #[unsafe]
    let (whole, room) = (features.count // width, round_up features.count width)
    let size = samples.count * room
    in reading_block a.x samples features (\value ->
       let centred i j =
         let feature = features.first + j
         in P.((value i j - a.centre[feature]) * a.weight[feature])
       in loop out = buffer size (P.i64 0) for i < samples.count do
            let place s = (s * samples.count + i) * width
            let out =
              loop out for s < whole do
                P.lanes.store out (place s) (P.lanes.build (\l -> centred i (s * width + l)))
            let padded j = if j < features.count then centred i j else P.i64 0
            in write (place whole) (room - whole * width) (\l -> padded (whole * width + l)) out)

  -- | The same block as strips of samples. The last is padded with copies of the last sample.
  #[noinline]
  def sample_strips [d] (a: centred P.t [d]) (samples: range) (features: range) : []P.t =
    -- The callers keep the block within x.
    #[unsafe]
    let strips = ceil_div samples.count width
    let size = strips * features.count * width
    in reading_block a.x samples features (\value ->
         loop out = buffer size (P.i64 0) for s < strips do
           let sample lane = i64.min (s * width + lane) (samples.count - 1)
           in loop out for j < features.count do
                let (centre, weight) = (a.centre[features.first + j], a.weight[features.first + j])
                let centred lane = P.((value (sample lane) j - centre) * weight)
                in P.lanes.store out ((s * features.count + j) * width) (P.lanes.build centred))

  -- | The matrix whose entries are `left row term`, times a `strip`, taking a `run` of terms at a
  -- time.
  local
  #[inline]
  def times_strip [s] (left: i64 -> i64 -> P.t) (rows: i64) (terms: i64) (run: i64) (strip: [s]P.t)
                  : *[rows * width]P.t =
    loop sums = replicate (rows * width) (P.i64 0) for r < ceil_div terms run do
      loop sums for tile < ceil_div rows tile_rows do
        Registers.add_tile (\row t -> left row (r * run + t))
                           (\t lane -> #[unsafe] strip[(r * run + t) * width + lane])
                           (subrange (whole_range rows) tile_rows tile) (piece terms run r)
                           (* width) sums

  -- | Samples read side by side in `down_features`: about as many as a processor will prefetch.
  local def streams = 24i64

  -- | For each of the `features`, the sum over the `samples` of its centred value times a `strip`.
  -- The weights are left to the caller.
  local
  #[noinline]
  def down_features [d] [s] (a: centred P.t [d]) (samples: range) (features: range)
                            (strip: [s]P.t) : [features.count * width]P.t =
    -- The caller keeps the block within x.
    #[unsafe]
    reading a.x (\value ->
      let centred j i =
        value (samples.first + i) (features.first + j) P.- a.centre[features.first + j]
      in times_strip centred features.count samples.count streams strip)

  -- | The same for each of the `samples`, over the `features`.
  local
  #[noinline]
  def along_samples [d] [s] (a: centred P.t [d]) (samples: range) (features: range)
                            (strip: [s]P.t) : [samples.count * width]P.t =
    #[unsafe]
    reading a.x (\value ->
      let centred i j =
        value (samples.first + i) (features.first + j) P.- a.centre[features.first + j]
      in times_strip centred samples.count features.count 256 strip)

  -- | Rows of A that `gram_times` multiplies twice in turn, while their codes are in the cache.
  local def panel_rows = 20 * row_unit

  -- | `transpose A * A * strip`, in one pass.
  --
  -- **Work:** `2 * long * short * width`. **Span:** that over `most_parts`.
  #[noinline]
  def gram_times [d] [s] (a: centred P.t [d]) (strip: [s]P.t) : [s]P.t =
    let m = short a
    -- The weights go on whichever strips have a row for each feature.
    let weighted [r] (wanted: bool) (first: i64) (strip: [r]P.t) =
      in_order r (\i -> if wanted then strip[i] P.* a.weight[first + i // width] else strip[i])
    let strip = weighted (!(is_wide a)) 0 strip
    let panel (all: range) (run: range) : [s]P.t =
      if is_wide a
      then down_features a all run strip
           |> weighted true run.first
           |> weighted true run.first
           |> along_samples a all run
           |> sized s
      else sized s (down_features a run all (along_samples a run all strip))
    let cuts = {band = m, layers = parts_for (long a) (panel_rows // 2), run = panel_rows}
    in Products.in_parts cuts {rows = m, columns = width, terms = long a} panel
       |> weighted (!(is_wide a)) 0
       |> sized s

  -- | Features in a block of `scores`: with `row_unit` samples, it fits the second-level cache.
  local def block_features = 1000i64

  -- | The inner products of each of the `n` samples with each of the last `k` of the `vectors`.
  --
  -- **Work:** `n * d * k`. **Span:** that over `most_parts`, or less.
  #[noinline]
  def scores [d] [r] (a: centred P.t [d]) (n: i64) (k: i64) (vectors: [r][d]P.t) : [n][k]P.t =
    let shape = {rows = n, columns = k, terms = d}
    let right = Products.in_strips k d (Products.rows d (flatten vectors) with start = (r - k) * d)
    let band samples features =
      Products.product {upper = false, wide_registers = a.wide_registers}
                       {rows = samples.count, columns = k, terms = features.count}
                       (Products.strips features.count (sample_strips a samples features))
                       (Products.skip 0 features.first right)
    in Products.in_parts (Products.cuts_for row_unit block_features shape) shape band
       |> sized (n * k)
       |> unflatten

  -- | Features in a block of `combinations`: a few cache lines of each sample's codes.
  local def combined_features = 240i64

  -- | The sum of the squares of sample `i`, in `strips` of features that each have `n` samples.
  local
  #[inline]
  def square_in [s] (strips: [s]P.t) (n: i64) (i: i64) : f64 =
    let sums =
      loop sums = P.lanes.build (\_ -> P.i64 0) for strip < s // (n * width) do
        -- i is under n.
        let values = #[unsafe] P.lanes.load strips ((strip * n + i) * width)
        in P.lanes.add_products values values sums
    in P.to_f64 (P.lanes.across (P.+) sums)

  -- | `k` sums of the samples, each weighted by one vector of `weights`; and each sample's sum of
  -- squares, which costs little while its values are at hand.
  --
  -- **Work:** `n * d * k`. **Span:** `n * k * combined_features`.
  #[noinline]
  def combinations [d] [p] (a: centred P.t [d]) (n: i64) (k: i64) (weights: factor P.t [p])
                   : (in_blocks P.t [], [n]f64) =
    let size = combined_features
    -- A run's block stays in the cache, unless adding up its many sums would cost more.
    let runs = ceil_div n (i64.max 160 (4 * k))
    let block b =
      let features = subrange (whole_range d) size b
      in loop (sums, squares) = (replicate (k * size) (P.i64 0), buffer n 0) for r < runs do
           let samples = subrange (whole_range n) (ceil_div n runs) r
           let shape = {rows = k, columns = features.count, terms = samples.count}
           let values = feature_strips a samples features
           let share = Products.product {upper = false, wide_registers = a.wide_registers} shape
                                        (Products.skip 0 samples.first weights)
                                        (Products.strips samples.count values)
           in ( Products.add_product shape share size sums
              , write samples.first samples.count (square_in values samples.count) squares
              )
    let (blocks, squares) = unzip (in_parallel (ceil_div d size) block)
    in ({size, values = flat blocks}, Sums.add_rows squares)
}
