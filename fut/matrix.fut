-- | A matrix of samples by features, held as values or as rank codes.
--
-- The normalised matrix is not stored if codes can stand for it: they take a quarter of the room,
-- or half if they are wide.

import "numbers"
import "parts"
import "ranking/codes"

-- | With no codes, `values` is the flat matrix. Otherwise it is the table that the codes index.
type~ matrix 't = {samples: i64, features: i64, values: []t, codes: codes}

-- | The same, for a parameter that one branch of an `if` returns. Futhark 0.27.1 would force its
-- unnamed sizes to be those of the other branch.
type sized_matrix 't [v] [l] [h] =
  {samples: i64, features: i64, values: [v]t, codes: {narrow: [l]u16, wide: [h]u32}}

def plain 't [n] [d] (x: [n][d]t) : matrix t =
  {samples = n, features = d, values = flatten x, codes = {narrow = [], wide = []}}

def is_coded 't (x: matrix t) = !(null x.codes.narrow && null x.codes.wide)

def has_wide_codes 't (x: matrix t) = are_wide x.codes

-- | The value at a place in the flat matrix, for each way of holding it. These check no bounds.
local
#[inline]
def plain_at 't (x: matrix t) (at: i64) = #[unsafe] x.values[at]

local
#[inline]
def narrow_at 't (x: matrix t) (at: i64) =
  #[unsafe] x.values[i64.u16 x.codes.narrow[at]]

local
#[inline]
def wide_at 't (x: matrix t) (at: i64) =
  #[unsafe] x.values[i64.u32 x.codes.wide[at]]

-- | Give `use` the function from a sample and a feature to their value, which checks no bounds.
-- `use` is compiled once for each way of holding the matrix, so that its loops need not ask.
#[inline]
def reading 't 'r (x: matrix t) (use: (i64 -> i64 -> t) -> r) : r =
  let at i j = i * x.features + j
  in if !(is_coded x) then use (\i j -> plain_at x (at i j))
     else if has_wide_codes x then use (\i j -> wide_at x (at i j))
     else use (\i j -> narrow_at x (at i j))

-- | The matrix of the given columns, which ascend. If that is all of them, nothing is copied.
--
-- **Work:** O(samples * u). **Span:** O(u).
#[noinline]
def select 't [u] (columns: [u]i64) (x: matrix t) : matrix t =
  let pick 'a [size] (cells: [size]a) : []a =
    if u == x.features || size == 0 then cells
    else flatten (in_parallel x.samples (\i -> each (\j -> cells[i * x.features + j]) columns))
  in { samples = x.samples
     , features = u
     , values = if is_coded x then x.values else pick x.values
     , codes = {narrow = pick x.codes.narrow, wide = pick x.codes.wide}
     }

-- | The values of the first `n` samples of a matrix of `d` features.
--
-- **Work:** O(n * d). **Span:** O(d).
def written_out 't (n: i64) (d: i64) (x: matrix t) : [n][d]t =
  if is_coded x then in_parallel n (\i -> reading x (\value -> in_order d (value i)))
  else unflatten (take (n * d) x.values)
