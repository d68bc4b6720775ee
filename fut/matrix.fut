-- | A matrix of samples by features, held as values or as rank codes.
--
-- The normalised matrix is not stored if codes can stand for it: they take a quarter of the room.

import "codes"
import "parts"

-- | With no codes, `values` is the flat matrix. Otherwise it is the table that the codes index.
type matrix 't [v] [l] [h] = {samples: i64, features: i64, values: [v]t, codes: codes [l] [h]}

def plain 't [n] [d] (x: [n][d]t) : matrix t [n * d] [0] [0] =
  {samples = n, features = d, values = flatten x, codes = {low = [], high = []}}

-- | Give `use` the function from a sample and a feature to their value, which checks no bounds.
-- `use` is compiled once for each way of holding the matrix, so that its loops need not ask.
#[inline]
def reading 't 'r [v] [l] [h] (x: matrix t [v] [l] [h]) (use: (i64 -> i64 -> t) -> r) : r =
  let at i j = i * x.features + j
  in if l == 0 then use (\i j -> #[unsafe] x.values[at i j])
     else if h == 0 then use (\i j -> #[unsafe] x.values[i64.u16 x.codes.low[at i j]])
     else use (\i j -> #[unsafe] x.values[wide_code_at x.codes (at i j)])

-- | The matrix of the given columns, which ascend. If that is all of them, nothing is copied.
#[noinline]
def select 't [v] [l] [h] [u] (used: [u]i64) (x: matrix t [v] [l] [h]) : matrix t [] [] [] =
  let pick 'a (flat: []a) : []a =
    if u == x.features || null flat then flat
    else flatten (in_parallel x.samples (\i -> map (\j -> flat[i * x.features + j]) used))
  in { samples = x.samples
     , features = u
     , values = if l == 0 then pick x.values else x.values
     , codes = {low = pick x.codes.low, high = pick x.codes.high}
     }
