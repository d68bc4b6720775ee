-- | Passes over the centred data, a panel at a time.
--
-- The data is seen as a matrix A of `long` rows and `short` columns: samples by features, or the
-- transpose if `wide`. A panel is a few rows of A, decoded into the cache and used there.

import "matrix"
import "parts"
import "precision"
import "products"

-- | `(x - centre) * weight`, or its transpose.
type centred 't [v] [l] [h] [d] =
  {x: matrix t [v] [l] [h], centre: [d]t, weight: [d]t, wide: bool}

def long 't [v] [l] [h] [d] (a: centred t [v] [l] [h] [d]) = if a.wide then d else a.x.samples

def short 't [v] [l] [h] [d] (a: centred t [v] [l] [h] [d]) = if a.wide then a.x.samples else d

module panels (P: precision) = {
  open products P
  open matrix P

  -- | Decode a block of A into `out`, and say how it lies there.
  #[inline]
  def block [v] [l] [h] [d] [o] (a: centred P.t [v] [l] [h] [d]) (rows: range) (columns: range)
                                (out: *[o]P.t) =
    let (samples, features) = if a.wide then (columns, rows) else (rows, columns)
    let (row, column) = if a.wide then (1, rows.count) else (columns.count, 1)
    in (decode a.x a.centre a.weight samples features out, row, column)

  -- | Bytes in a panel: with the table of values, it has to stay in a second-level cache of 512 KiB.
  local def panel_bytes = 192i64 * 1024

  -- | Rows in a panel of `m` columns: whole tiles and whole vectors.
  local
  def panel_rows (m: i64) =
    let unit = 3 * width
    in unit * i64.max 1 (i64.min 8 (panel_bytes // (unit * m * i64.i32 P.num_bits // 8)))

  -- | `transpose A * A * strip`, over the first `rows` rows of A, decoding each value once.
  #[noinline]
  def gram_times [v] [l] [h] [d] [s] (a: centred P.t [v] [l] [h] [d]) (rows: i64)
                                     (strip: [s]P.t) : [s]P.t =
    let m = short a
    let depth = panel_rows m
    let panels = ceil_div rows depth
    let parts = parts_for panels 1
    let part p =
      let (sums, _) =
        loop (sums, panel) = (zeros s, buffer (depth * m) (P.i64 0))
        for q in panels * p // parts..<panels * (p + 1) // parts do
          let count = piece rows depth q
          let (panel, row, column) = block a {first = q * depth, count} {first = 0, count = m} panel
          let half = P.accumulate (zeros (depth * width)) 0 panel (strided 0 row column) count m strip 0
          in (P.accumulate sums 0 panel (strided 0 column row) m count half 0, panel)
      in sums
    in add_rows (in_parallel parts part)

  -- | `A * b`, where `b` has `k` columns, in strips, and A has `n` rows.
  #[noinline]
  def times [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (n: i64) (k: i64) (b: []P.t) : [n][k]P.t =
    let m = short a
    let depth = panel_rows m
    let part q =
      let count = piece n depth q
      let (panel, row, column) =
        block a {first = q * depth, count} {first = 0, count = m} (buffer (depth * m) (P.i64 0))
      let sums = P.strip_product (ceil_div k width) depth panel (strided 0 row column) count m b 0
      -- j is under k, so within the strips.
      in #[unsafe] tabulate_2d depth k (in_strips sums depth)
    in take n (flatten (in_parallel (ceil_div n depth) part))
}
