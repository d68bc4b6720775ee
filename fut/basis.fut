-- | The model's basis, `[centre; components]`. It is the largest result, and is written only once.

import "numbers"
import "parts"
import "precision"

-- | A matrix, as one row-major block of `size` columns after another.
type in_blocks 't [p] = {size: i64, values: [p]t}

def one_block 't [k] [u] (rows: [k][u]t) : in_blocks t [k * u] = {size = u, values = flatten rows}

-- | Entry `j` of block `b` of row `i`, of `k` rows. It checks no bounds.
#[inline]
def entry_of 't [p] (rows: in_blocks t [p]) (k: i64) (i: i64) (b: i64) (j: i64) : t =
  #[unsafe] rows.values[(b * k + i) * rows.size + j]

-- | The row of `u` entries whose entry `j` of block `b` is `f b j`.
#[inline]
def from_blocks 't (u: i64) (size: i64) (like: t) (f: i64 -> i64 -> t) : *[u]t =
  loop row = buffer u like for b < ceil_div u size do write (b * size) (piece u size b) (f b) row

module basis (P: precision) = {
  -- | 1 or -1, whichever makes the largest loading positive: the first of them, if rounding is all
  -- that tells them apart. `up` is the largest loading, and `down` that of their negatives.
  local
  def sign (up: f64) (down: f64) (loading: i64 -> f64) : f64 =
    let size = f64.max up down
    let enough = size - f64.max 1e-12 (16 * P.to_f64 P.epsilon * size)
    in if down < enough then 1
       else if up < enough then -1
       else if loading (loop j = 0 while f64.abs (loading j) < enough do j + 1) < 0 then -1
       else 1

  -- | The `centre`, above `k` rows that are each divided by their length and given their sign; and
  -- those `lengths` and `signs`. A row that is too short to measure becomes 0.
  --
  -- **Work:** O(k * u). **Span:** O(u).
  #[noinline]
  def basis_of [u] [p] (centre: [u]P.t) (k: i64) (rows: in_blocks P.t [p])
               : {basis: [1 + k][u]P.t, lengths: [k]f64, signs: [k]f64} =
    -- `piece` keeps the features under u, and i is under k.
    #[unsafe]
    let size = i64.max 1 rows.size
    let measure i =
      let (square, up, down) =
        loop (square, up, down) = (0, 0, 0) for b < ceil_div u size do
          let (count, value) = (piece u size b, \j -> P.to_f64 (entry_of rows k i b j))
          in ( square + sum_of_squares count value
             , larger up (in_lanes larger 0 count value)
             , larger down (in_lanes larger 0 count (\j -> -(value j)))
             )
      let scale = if square > P.least_square then 1 / f64.sqrt square else 0
      let loading j = scale * P.to_f64 (entry_of rows k i (j // size) (j %% size))
      in (f64.sqrt square, sign (scale * up) (scale * down) loading, scale)
    let (lengths, signs, scales) = unzip3 (in_parallel k measure)
    let row r =
      let factor = if r == 0 then P.i64 1 else P.f64 (signs[r - 1] * scales[r - 1])
      in from_blocks u size factor (\b j ->
           if r == 0 then centre[b * size + j] else factor P.* entry_of rows k (r - 1) b j)
    in {basis = in_parallel (1 + k) row, lengths, signs}
}
