-- | A matrix of samples by features, held as values or as rank codes.
--
-- The normalised matrix is not stored if codes can stand for it: they take a quarter of the room,
-- or half if they are wide.

import "numbers"
import "parts"
import "ranking/codes"

-- | With no codes, `values` is the flat matrix. Otherwise it is the table that the codes index.
type matrix 't [v] [l] [h] = {samples: i64, features: i64, values: [v]t, codes: codes [l] [h]}

def plain 't [n] [d] (x: [n][d]t) : matrix t [n * d] [0] [0] =
  {samples = n, features = d, values = flatten x, codes = {low = [], high = []}}

def is_coded 't [v] [l] [h] (_: matrix t [v] [l] [h]) = l > 0

def has_wide_codes 't [v] [l] [h] (x: matrix t [v] [l] [h]) = are_wide x.codes

-- | The value at a place in the flat matrix, for each way of holding it. These check no bounds.
local
#[inline]
def plain_at 't [v] [l] [h] (x: matrix t [v] [l] [h]) (at: i64) = #[unsafe] x.values[at]

local
#[inline]
def narrow_at 't [v] [l] [h] (x: matrix t [v] [l] [h]) (at: i64) =
  #[unsafe] x.values[i64.u16 x.codes.low[at]]

local
#[inline]
def wide_at 't [v] [l] [h] (x: matrix t [v] [l] [h]) (at: i64) =
  #[unsafe] x.values[wide_code_at x.codes at]

-- | Give `use` the function from a sample and a feature to their value, which checks no bounds.
-- `use` is compiled once for each way of holding the matrix, so that its loops need not ask.
#[inline]
def reading 't 'r [v] [l] [h] (x: matrix t [v] [l] [h]) (use: (i64 -> i64 -> t) -> r) : r =
  let at i j = i * x.features + j
  in if !(is_coded x) then use (\i j -> plain_at x (at i j))
     else if has_wide_codes x then use (\i j -> wide_at x (at i j))
     else use (\i j -> narrow_at x (at i j))

-- | Write some `features` of sample `i`, each through `convert`, to `out` from place `first` on.
-- It checks no bounds. `reading` cannot do this, since its function may consume nothing.
#[inline]
def write_row 't 'a [v] [l] [h] [c] (convert: t -> a) (x: matrix t [v] [l] [h]) (i: i64)
              (features: range) (first: i64) (out: *[c]a) : *[c]a =
  let (at, n) = (i * x.features + features.first, features.count)
  in if !(is_coded x) then write first n (\j -> convert (plain_at x (at + j))) out
     else if has_wide_codes x then write first n (\j -> convert (wide_at x (at + j))) out
     else write first n (\j -> convert (narrow_at x (at + j))) out

-- | The matrix of the given columns, which ascend. If that is all of them, nothing is copied.
--
-- **Work:** O(samples * u). **Span:** O(u).
#[noinline]
def select 't [v] [l] [h] [u] (columns: [u]i64) (x: matrix t [v] [l] [h]) : matrix t [] [] [] =
  let pick 'a [size] (cells: [size]a) : []a =
    if u == x.features || size == 0 then cells
    else flatten (in_parallel x.samples (\i -> each (\j -> cells[i * x.features + j]) columns))
  in { samples = x.samples
     , features = u
     , values = if is_coded x then x.values else pick x.values
     , codes = {low = pick x.codes.low, high = pick x.codes.high}
     }

-- | The values of the first `n` samples of a matrix of `d` features.
--
-- **Work:** O(n * d). **Span:** O(d).
def written_out 't [v] [l] [h] (n: i64) (d: i64) (x: matrix t [v] [l] [h]) : [n][d]t =
  if is_coded x then in_parallel n (\i -> reading x (\value -> in_order d (value i)))
  else unflatten (take (n * d) x.values)
