-- | A matrix of samples by features, held as values or as rank codes, and read a block at a time.
--
-- The normalised, centred matrix is never stored. Each pass over the data decodes blocks small
-- enough to stay in the cache.

import "codes"
import "parts"
import "precision"

-- | With no codes, `values` is the flat matrix. Otherwise it is the table that the codes index.
type matrix 't [v] [l] [h] = {samples: i64, features: i64, values: [v]t, codes: codes [l] [h]}

-- | Rows or columns `first` to `first + count - 1`.
type range = {first: i64, count: i64}

def plain 't [n] [d] (x: [n][d]t) : matrix t [n * d] [0] [0] =
  {samples = n, features = d, values = flatten x, codes = {low = [], high = []}}

module matrix (P: precision) = {
  local module V = P.lanes

  -- | Write a block of `(x - centre) * weight` to the start of `out`, row by row. The caller sees
  -- to it that the block lies within `x` and fits in `out`.
  #[inline]
  def decode [v] [l] [h] [o] (x: matrix P.t [v] [l] [h]) (centre: []P.t) (weight: []P.t)
                             (rows: range) (columns: range) (out: *[o]P.t) : *[o]P.t =
    #[unsafe]
    let whole = columns.count // V.width
    let block (value: i64 -> P.t) (out: *[o]P.t) : *[o]P.t =
      loop out for i < rows.count do
        let element j =
          let feature = columns.first + j
          let raw = value ((rows.first + i) * x.features + feature)
          in P.((raw - centre[feature]) * weight[feature])
        let out =
          loop out for g < whole do
            V.store out (i * columns.count + g * V.width) (V.build (\j -> element (g * V.width + j)))
        in loop out for j in whole * V.width..<columns.count do
             out with [i * columns.count + j] = element j
    in if l == 0 then block (\i -> x.values[i]) out
       else if h == 0 then block (\i -> x.values[i64.u16 x.codes.low[i]]) out
       else block (\i -> x.values[code_at x.codes i]) out

  -- | The matrix of the given columns, which are ascending. If that is all of them, nothing is copied.
  #[noinline]
  def select [v] [l] [h] [u] (used: [u]i64) (x: matrix P.t [v] [l] [h]) : matrix P.t [] [] [] =
    let pick 'a (flat: []a) : []a =
      if u == x.features || null flat then flat
      else flatten (in_parallel x.samples (\i -> map (\j -> flat[i * x.features + j]) used))
    in { samples = x.samples
       , features = u
       , values = if l == 0 then pick x.values else x.values
       , codes = {low = pick x.codes.low, high = pick x.codes.high}
       }
}
