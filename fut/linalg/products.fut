-- | Matrix products on all threads. `tile` says what factors and strips are.

import "../parts"
import "lanes"
import "tile"

-- | How a product is shared out. A part has one `band` of rows and one of about `layers` layers of
-- terms, and takes its terms a `run` at a time.
type cuts = {band: i64, layers: i64, run: i64}

-- | A number of rows that is whole tiles and whole strips, in either precision.
def row_unit = 48i64

module type products = {
  type t

  -- | The number of vectors in a strip.
  val width : i64

  -- | The rows, or the columns, of a row-major matrix whose rows are the given distance apart.
  val rows [p] : i64 -> [p]t -> factor t [p]
  val columns [p] : i64 -> [p]t -> factor t [p]

  -- | The vectors in a sequence of strips, each of the given number of terms.
  val strips [p] : i64 -> [p]t -> factor t [p]

  -- | A factor without its first vectors, which are whole strips, and without its first terms.
  val skip [p] : i64 -> i64 -> factor t [p] -> factor t [p]

  -- | On one thread, as in `tile`.
  val product [p] [q] : tiling -> shape -> factor t [p] -> factor t [q] -> []t
  val pack [p] : (room: i64) -> i64 -> (terms: i64) -> factor t [p] -> [terms * room]t

  -- | Add a `product` of the given shape to a matrix whose rows are the given distance apart.
  val add_product [p] [n] : shape -> [p]t -> i64 -> *[n]t -> *[n]t

  -- | The row-major matrix that is the sum of the `product`s for every band and run.
  val in_parts : cuts -> shape -> (range -> range -> []t) -> []t

  -- | Cuts into bands and runs of the given sizes, with as many layers as the work is worth.
  val cuts_for : i64 -> i64 -> shape -> cuts

  -- | The product as a row-major matrix. The second factor is as `product` needs it.
  --
  -- **Work:** `rows * columns * terms`. **Span:** that over `most_parts`, or one band's.
  val multiply [p] [q] : shape -> factor t [p] -> factor t [q] -> []t

  -- | `pack` on all threads, for the given numbers of vectors and terms.
  val in_strips [p] : i64 -> i64 -> factor t [p] -> factor t []

  -- | The product of two ordinary matrices.
  val matmul [n] [m] [k] : [n][m]t -> [m][k]t -> [n][k]t
}

module products (R: real) (Lanes: lanes with scalar = R.t) : products with t = R.t = {
  type t = R.t
  module Tile = tile R Lanes
  module Sums = sums R

  def width = Lanes.width

  -- | Multiply-adds that take about as long as waking a thread: ten microseconds.
  def least_work = 250_000i64

  def rows [p] (stride: i64) (values: [p]t) : factor t [p] =
    {values, start = 0, group = width * stride, vector = stride, term = 1}

  def columns [p] (stride: i64) (values: [p]t) : factor t [p] =
    {values, start = 0, group = width, vector = 1, term = stride}

  def strips [p] (terms: i64) (values: [p]t) : factor t [p] =
    {values, start = 0, group = width * terms, vector = 1, term = width}

  def skip [p] (vectors: i64) (terms: i64) (a: factor t [p]) : factor t [p] =
    a with start = Tile.position a vectors terms

  def product = Tile.product
  def pack = Tile.pack

  def add_product [p] [n] (shape: shape) (product: [p]t) (stride: i64) (sums: *[n]t) : *[n]t =
    let padded = round_up shape.columns width
    -- Rows without gaps are added as one, which vectorises better.
    let (lines, length) = if stride == padded && shape.columns == padded
                          then (1, shape.rows * padded) else (shape.rows, shape.columns)
    -- Both matrices have at least the shape's rows and columns.
    in #[unsafe]
       loop sums for i < lines do
         loop sums for j < length do
           sums with [i * stride + j] = copy (sums[i * stride + j] R.+ product[i * padded + j])

  def in_parts ({band, layers, run}: cuts) (shape: shape) (product: range -> range -> []t) : []t =
    let thickness = round_up (i64.max 1 (ceil_div shape.terms layers)) row_unit
    let bands = i64.max 1 (ceil_div shape.rows band)
    let layers = i64.max 1 (ceil_div shape.terms thickness)
    let size = band * shape.columns
    let part p =
      let rows = subrange (whole_range shape.rows) band (p %% bands)
      let layer = subrange (whole_range shape.terms) thickness (p // bands)
      in loop sums = replicate size (R.i64 0) for r < ceil_div layer.count run do
           add_product (shape with rows = rows.count) (product rows (subrange layer run r))
                       shape.columns sums
    let partial = flatten (in_parallel (layers * bands) part)
    let total = if layers == 1 then partial
                else Sums.add_rows (unflatten (sized (layers * (bands * size)) partial))
    in take (shape.rows * shape.columns) total

  def parts_of ({rows, columns, terms}: shape) =
    parts_for (rows * round_up columns width * terms) least_work

  def cuts_for (band: i64) (run: i64) (shape: shape) : cuts =
    let unused_parts = parts_of shape // i64.max 1 (ceil_div shape.rows band)
    -- The layers' own matrices take at most an eighth of the first factor's room.
    let affordable = shape.terms // (8 * i64.max 1 shape.columns)
    in {band, layers = i64.max 1 (i64.min unused_parts affordable), run}

  #[noinline]
  def multiply [p] [q] (shape: shape) (a: factor t [p]) (b: factor t [q]) : []t =
    let band = round_up (i64.max 1 (ceil_div shape.rows (parts_of shape))) row_unit
    in in_parts (cuts_for band (i64.max 1 shape.terms) shape) shape (\band run ->
         product {upper = false, wide_registers = false}
                 {rows = band.count, columns = shape.columns, terms = run.count}
                 (skip band.first run.first a) (skip 0 run.first b))

  #[noinline]
  def in_strips [p] (count: i64) (terms: i64) (a: factor t [p]) : factor t [] =
    let strip s = pack width (piece count width s) terms (skip (s * width) 0 a)
    in strips terms (flatten (in_parallel (ceil_div count width) strip))

  def matmul [n] [m] [k] (a: [n][m]t) (b: [m][k]t) : [n][k]t =
    multiply {rows = n, columns = k, terms = m} (rows m (flatten a))
             (in_strips k m (columns k (flatten b)))
    |> sized (n * k)
    |> unflatten
}
