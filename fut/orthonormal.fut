-- | Extend an orthonormal basis by a strip of vectors, even if they are linearly dependent.
--
-- A round projects out the basis and then orthonormalises the strip from its own small Gram matrix
-- (Cholesky QR), so all the long work is matrix products. Rounds repeat until one finds little to
-- remove. A vector of which nothing is left is replaced by a pseudo-random one.
--
-- A basis is a flat array whose first `count` rows of length `m` are in use.

import "parts"
import "precision"
import "products"

-- | A number between -1 and 1 that depends only on the seed and the index.
def noise (seed: i64) (index: i64) : f64 =
  let stir (x: u64) = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15
  in f64.i64 (i64.u64 (stir (stir (stir (u64.i64 seed + 1) + u64.i64 index)))) / 2 ** 63

module orthonormal (P: precision) = {
  open products P

  def epsilon = P.to_f64 P.epsilon

  -- | Dependent vectors take four or five rounds. Only NaN takes this many.
  local def most_rounds = 30i64

  -- | The inner products of the columns of two strips of `m` rows.
  def cross (m: i64) (a: []P.t) (b: []P.t) : [width * width]P.t =
    multiply a (strided 0 1 width) width m b

  -- | Gram-Schmidt on coefficients. From a strip's inner products `gram`, the triangular matrix that
  -- orthonormalises it, and the squared length that each column had left. A column is `lost`, and
  -- becomes 0, if that is under its `floor`.
  local
  def triangular (live: i64) (gram: [width * width]P.t) (floor: [width]f64) =
    let inner i j = P.to_f64 gram[i * width + j]
    let (t, _, left, lost) =
      loop (t, sound, left, lost) =
             (replicate (width * width) 0f64, replicate width false,
              replicate width 1f64, replicate width false)
      for c < live do
        let (t, rest) =
          loop (t, rest) = (t with [c * width + c] = 1, inner c c) for j < c do
            let overlap =
              if sound[j] then fold (+) 0 (j + 1) (\i -> t[i * width + j] * inner i c) else 0
            let t = loop t for i < j + 1 do
                      t with [i * width + c] = t[i * width + c] - overlap * t[i * width + j]
            in (t, rest - overlap * overlap)
        -- A rest this small is mostly rounding, so the next round has to measure it.
        let doubtful = f64.sqrt epsilon * inner c c
        let square = f64.max rest doubtful
        let gone = square <= floor[c]
        let factor = if gone then 0 else 1 / f64.sqrt square
        let t = loop t for i < c + 1 do t with [i * width + c] = t[i * width + c] * factor
        in (t, sound with [c] = rest > doubtful, left with [c] = square, lost with [c] = gone)
    in (in_order (width * width) (\i -> P.f64 t[i]), left, lost)

  -- | Orthonormal vectors, orthogonal to the basis, that span what the first `live` columns of
  -- `strip` add to it, column by column. The other columns become 0. `count + live` is at most `m`.
  -- If the strip is known to overlap only the last `recent` rows, a first round is spent on those.
  #[noinline]
  def extend [m] (basis: []P.t) (count: i64) (recent: i64) (live: i64) (strip: [m * width]P.t)
             : [m * width]P.t =
    let (strip, _, _, orthonormal) =
      loop (strip, floor, round, done) = (strip, replicate width 0f64, 0, false)
      while !done && round < most_rounds do
        let rows = if round == 0 then i64.min recent count else count
        let start = (count - rows) * m
        let overlap = multiply basis (strided start m 1) rows m strip
        let strip = if rows == 0 then strip
                    else map2 (P.-) strip (multiply basis (strided start 1 m) m rows overlap)
        let gram = cross m strip strip
        let before = in_order width (\c ->
          fold (+) (P.to_f64 gram[c * width + c]) rows (\i -> P.to_f64 overlap[i * width + c] ** 2))
        let floor = in_order width (\c ->
          f64.max P.least_square (f64.max floor[c] (epsilon * epsilon * before[c])))
        let (t, left, lost) = triangular live gram floor
        let strip = multiply strip (strided 0 width 1) m width t
        let fresh i =
          if lost[i %% width] then P.f64 (noise (count * most_rounds + round) i) else strip[i]
        let settled = fold (&&) true live (\c -> !lost[c] && left[c] > before[c] / 2)
        in ( if fold (||) false live (\c -> lost[c]) then in_order (m * width) fresh else strip
           , in_order width (\c -> if lost[c] then 0 else floor[c] / left[c])
           , round + 1
           , settled && rows == count
           )
    in assert orthonormal strip

  -- | The first `live` columns of `strip`, as rows.
  def columns_of [m] (live: i64) (strip: [m * width]P.t) : [live][m]P.t =
    in_parallel live (\c -> tabulate m (\i -> strip[i * width + c]))

  -- | The columns of `a`, made orthonormal from first to last, as rows. `k` is at most `m`.
  #[noinline]
  def orthonormal_rows [m] [k] (a: [m][k]P.t) : [k][m]P.t =
    let basis =
      loop basis = buffer (k * m) (P.i64 0) for s < ceil_div k width do
        let (count, live) = (s * width, piece k width s)
        let strip = extend basis count count live (strip_of m k (\i j -> a[i, j]) s)
        in basis with [count * m:count * m + live * m] = copy (flatten (columns_of live strip))
    in unflatten basis
}
