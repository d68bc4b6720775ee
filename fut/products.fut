-- | The parallel product of a matrix and a strip.

import "parts"
import "precision"
import "tile"

module products (P: precision) = {
  open sums P
  def width = P.lanes.width

  -- | A matrix whose element (i, j) is at `start + i * row + j * column`.
  def strided (start: i64) (row: i64) (column: i64) : layout =
    {start, group = width * row, row, column}

  -- | The transpose of a sequence of strips, each of `depth` rows.
  def transposed_strips (start: i64) (depth: i64) : layout =
    {start, group = width * depth, row = 1, column = width}

  -- | Element (i, j) of a sequence of strips, each of `rows` rows.
  def in_strips (strips: []P.t) (rows: i64) (i: i64) (j: i64) : P.t =
    strips[(j // width * rows + i) * width + j %% width]

  -- | Entries of the left factor that take about as long as waking a thread: one cycle each.
  local def least_entries = 16384i64

  -- | A number of rows that is whole tiles and whole strips, in either precision.
  def row_unit = 48i64

  def zeros (n: i64) : *[n]P.t = replicate n (P.i64 0)

  -- | A strip of `rows` rows that is a sum over `depth` terms, worked out by `part` for bands of at
  -- least `least` rows and layers of terms. `part room band layer` gives a strip of `room` rows.
  def in_bands (least: i64) (rows: i64) (depth: i64) (part: i64 -> range -> range -> []P.t)
               : [rows * width]P.t =
    let parts = parts_for (rows * depth) least_entries
    let most_bands = i64.max 1 (i64.min parts (ceil_div rows least))
    -- A power of two leaves the parts a multiple of any usual number of threads.
    let bands = 1 << (63 - i64.i32 (i64.clz most_bands))
    let layers = parts // bands
    let (size, thickness) = (round_up (ceil_div rows bands) tile_rows, ceil_div depth layers)
    let cut total size p = {first = p * size, count = piece total size p}
    let partial = flatten (in_parallel (layers * bands) (\p ->
      let (band, layer) = (cut rows size (p %% bands), cut depth thickness (p // bands))
      in sized (size * width) (part size band layer)))
    let whole = if layers == 1 then partial
                else add_rows (unflatten (sized (layers * (bands * size * width)) partial))
    in take (rows * width) whole

  -- | The strip `a * b`, where `a` is `rows` by `depth`.
  #[noinline]
  def multiply (a: []P.t) (layout: layout) (rows: i64) (depth: i64) (b: []P.t)
               : [rows * width]P.t =
    in_bands row_unit rows depth (\room band layer ->
      let start = layout.start + band.first * layout.row + layer.first * layout.column
      in P.strip_product 1 room a (layout with start = start) band.count layer.count
                         b (layer.first * width))

  -- | Strip `s` of the matrix of `rows` by `columns` whose entries `element` gives.
  def strip_of (rows: i64) (columns: i64) (element: i64 -> i64 -> P.t) (s: i64)
               : [rows * width]P.t =
    let padded i j = if j < columns then element i j else P.i64 0
    in flatten (in_parallel rows (\i -> tabulate width (\l -> padded i (s * width + l))))

  -- | All the strips of that matrix.
  def strips_of (rows: i64) (columns: i64) (element: i64 -> i64 -> P.t) : []P.t =
    flat (in_parallel (ceil_div columns width) (strip_of rows columns element))

  -- | The product of two ordinary matrices.
  #[noinline]
  def matmul [n] [m] [k] (a: [n][m]P.t) (b: [m][k]P.t) : [n][k]P.t =
    let strips = ceil_div k width
    let right = strips_of m k (\i j -> b[i, j])
    let band p =
      let sums = P.strip_product strips row_unit (flatten a) (strided (p * row_unit * m) m 1)
                           (piece n row_unit p) m right 0
      -- j is under k, so within the strips.
      in #[unsafe] tabulate_2d row_unit k (in_strips sums row_unit)
    in take n (flatten (in_parallel (ceil_div n row_unit) band))
}
