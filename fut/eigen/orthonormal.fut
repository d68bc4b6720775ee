-- | Extend an orthonormal basis by a strip of vectors, even if they are linearly dependent.
--
-- A round projects out the basis and then orthonormalises the strip from its own small Gram matrix
-- (shifted Cholesky QR), so nearly all the long work is matrix products. Rounds repeat until one
-- finds little to remove.
--
-- A vector of which only rounding is left is never dropped or replaced: the later vectors have had
-- multiples of it taken out, and what they add to the basis would be lost with it. It is given
-- noise of rounding's size instead, from which the next rounds make a new direction.
--
-- A basis is a flat array whose first `count` rows of length `m` are in use.

import "../parts"
import "../precision"

-- | A number between -1 and 1 that depends only on the seed and the index.
local
def noise (seed: i64) (index: i64) : f64 =
  let stir (x: u64) = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15
  in f64.i64 (i64.u64 (stir (stir (stir (u64.i64 seed + 1) + u64.i64 index)))) / 2 ** 63

-- | An entry of a start vector. One made from a part of the data could miss a whole eigenvector.
def start_value (index: i64) : f64 = noise (-1) index

module orthonormal (P: precision) = {
  local module Products = P.products
  local def width = Products.width
  local def epsilon = P.to_f64 P.epsilon

  -- | Dependent vectors take four to six rounds. Only NaN takes this many.
  local def most_rounds = 30i64

  -- | The share that is added to a Gram matrix's diagonal. It is more than the matrix's rounding,
  -- so Cholesky's method cannot break down.
  local def safe_shift = 1024 * epsilon

  -- | Rows of a strip that take as long to divide as a thread takes to wake.
  local def least_rows = 1024i64

  -- | The inner products of the vectors of two strips of `m` rows.
  def cross (m: i64) (a: []P.t) (b: []P.t) : []P.t =
    Products.multiply {rows = width, columns = width, terms = m}
                      (Products.columns width a) (Products.columns width b)

  -- | The inner products of the basis's given rows with a strip's vectors.
  def overlaps (m: i64) (basis: []P.t) (rows: range) (strip: []P.t) : []P.t =
    Products.multiply {rows = rows.count, columns = width, terms = m}
                      (Products.skip rows.first 0 (Products.rows m basis))
                      (Products.columns width strip)

  -- | The upper triangle R for which `transpose R * R` is the shifted `gram`, in its first `live`
  -- columns. A vector too short to measure, and any after the live ones, has a row of zeros.
  local
  #[noinline]
  def cholesky (shift: f64) (live: i64) (gram: []P.t) : [width][width]f64 =
    loop r = replicate width (replicate width 0) for i < live do
      let rest j = P.to_f64 gram[i * width + j] - fold (+) 0 i (\l -> r[l, i] * r[l, j])
      let square = P.to_f64 gram[i * width + i]
      let pivot = f64.sqrt (f64.max 0 (rest i) + shift * square)
      let element j = if j < i || j >= live || square <= P.least_square then 0
                    else if j == i then pivot else rest j / pivot
      in r with [i] = in_order width element

  -- | `strip / r + extra`. Substitution keeps the span of the vectors to within rounding, where a
  -- product with the inverse of an ill-conditioned `r` would not.
  local
  def divide [s] (m: i64) (r: [width][width]f64) (extra: i64 -> i64 -> P.t) (strip: [s]P.t)
             : [s]P.t =
    let size = ceil_div m (parts_for m least_rows)
    let inverse = in_order width (\c -> P.f64 (if r[c, c] > 0 then 1 / r[c, c] else 0))
    let factors = in_order (width * width) (\i -> P.f64 r[i %% width, i // width])
    let part p =
      -- `piece` keeps the rows under m.
      #[unsafe]
      loop out = buffer (size * width) (P.i64 0) for i < piece m size p do
        let (row, at) = (p * size + i, i * width)
        let out =
          loop out for c < width do
            let taken = loop sum = P.i64 0 for l < c do P.mad out[at + l] factors[c * width + l] sum
            in out with [at + c] = copy ((strip[row * width + c] P.- taken) P.* inverse[c])
        in loop out for c < width do out with [at + c] = copy (out[at + c] P.+ extra row c)
    in take s (flatten (in_parallel (ceil_div m size) part))

  -- | One round, against the basis's given rows, and whether the strip is now orthonormal to them.
  local
  def round [s] (m: i64) (basis: []P.t) (rows: range) (live: i64) (seed: i64) (strip: [s]P.t) =
    let overlap = overlaps m basis rows strip
    let within = Products.multiply {rows = m, columns = width, terms = rows.count}
                                   (Products.skip 0 rows.first (Products.columns m basis))
                                   (Products.columns width overlap)
    let strip = manifest (in_order s (\i -> strip[i] P.- within[i]))
    let gram = cross m strip strip
    let shifted = cholesky safe_shift live gram
    -- The share of each vector's squared length that was new.
    let kept = in_order width (\c ->
      let removed = long_sum rows.count (\i -> P.to_f64 overlap[i * width + c] ** 2)
      in shifted[c, c] ** 2 / f64.max P.least_square (P.to_f64 gram[c * width + c] + removed))
    -- Kahan's test: if half is kept, rounding has not been magnified.
    let settled = fold (&&) true live (\c -> kept[c] > 0.5)
    let collapsed = in_order width (\c -> c < live && kept[c] < 4 * safe_shift)
    let ulps = 2 * epsilon / f64.sqrt (f64.i64 m)
    let jitter i c = P.f64 (if collapsed[c] then ulps * noise seed (i * width + c) else 0)
    in (divide m (if settled then cholesky 0 live gram else shifted) jitter strip, settled)

  -- | A strip of orthonormal vectors, orthogonal to the basis, that span what the first `live`
  -- vectors of `strip` add to it, one by one. The others become 0. `count + live` is at most `m`.
  -- The first round is spent on the rows from `recent`, a multiple of `width`.
  --
  -- **Work:** `m * (count + width) * width` for each round. **Span:** that over `most_parts`, and
  -- `m`.
  #[noinline]
  def extend [s] (m: i64) (basis: []P.t) (count: i64) (recent: i64) (live: i64) (strip: [s]P.t)
             : [s]P.t =
    let (strip, _, _) =
      loop (strip, rounds, done) = (strip, 0, false) while !done && rounds < most_rounds do
        let first = if rounds == 0 then recent else 0
        let (strip, settled) =
          round m basis {first, count = count - first} live (count * most_rounds + rounds) strip
        in (strip, rounds + 1, settled && first == 0)
    in strip

  -- | The first `live` vectors of a strip, one after another.
  #[noinline]
  def as_rows (m: i64) (live: i64) (strip: []P.t) : [live * m]P.t =
    flatten (in_parallel live (\c -> in_order m (\i -> strip[i * width + c])))

  -- | Make the rows from `first` orthonormal, and orthogonal to those before, which are so already.
  -- `k` is at most `m`.
  --
  -- **Work:** `k * m * (k - first)`. **Span:** `m` for each strip.
  #[noinline]
  def finish [k] [m] (first: i64) (rows: [k][m]P.t) : [k][m]P.t =
    let basis =
      loop basis = copy (flatten rows) for s < ceil_div (k - first) width do
        let {first = count, count = live} = subrange {first, count = k - first} width s
        let given = Products.rows m (flatten rows) with start = count * m
        let new = as_rows m live (extend m basis count 0 live (Products.pack width live m given))
        in basis with [count * m:count * m + live * m] = copy new
    in unflatten basis
}
