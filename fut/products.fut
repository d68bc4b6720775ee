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

  -- | The part of a matrix from row `i`, a multiple of `width`, and column `j`.
  local
  def from (i: i64) (j: i64) (a: layout) : layout = a with start = row_start width a i + j * a.column

  -- | Entries of the left factor that take about as long as waking a thread: one cycle each.
  local def least_entries = 65536i64

  -- | A number of rows that is whole tiles and whole strips, in either precision.
  def row_unit = 48i64

  def zeros (n: i64) : *[n]P.t = replicate n (P.i64 0)

  -- | The strip `a * b`, where `a` is `rows` by `depth`. Few rows are made up for by cutting the depth.
  #[noinline]
  def multiply (a: []P.t) (layout: layout) (rows: i64) (depth: i64) (b: []P.t)
               : [rows * width]P.t =
    let parts = parts_for (rows * depth) least_entries
    let size = round_up (ceil_div (i64.max 1 rows) parts) row_unit
    let bands = i64.max 1 (ceil_div rows size)
    let layers = parts // bands
    let thickness = ceil_div depth layers
    let part p =
      let (layer, band) = (p // bands, p %% bands)
      in P.strip_product 1 size a (from (band * size) (layer * thickness) layout)
                   (piece rows size band) (piece depth thickness layer) b (layer * thickness * width)
         |> sized (size * width)
    let partial = flatten (in_parallel (layers * bands) part)
    let whole = if layers == 1 then partial
                else add_rows (unflatten (sized (layers * (bands * size * width)) partial))
    in take (rows * width) whole

  -- | Strip `s` of the matrix of `rows` by `columns` whose entries `element` gives.
  def strip_of (rows: i64) (columns: i64) (element: i64 -> i64 -> P.t) (s: i64) : [rows * width]P.t =
    flatten (in_parallel rows (\i ->
      tabulate width (\l -> if s * width + l < columns then element i (s * width + l) else P.i64 0)))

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
