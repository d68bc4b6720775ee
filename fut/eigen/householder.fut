-- | Reduce a symmetric matrix to a tridiagonal by Householder reflections, in float64.
--
-- The last row is reduced first. Each reflection is `I - v * transpose v`, and its `v` takes the
-- place of the row that it reduced.

import "../linalg/lanes"
import "../parts"

local module Lanes = Eight
local def width = Lanes.width

-- | Only the lower triangle is stored, in rows of whole vectors. So the squares of `width` rows on
-- the diagonal are stored in full.
def row_start (i: i64) =
  let (squares, rest) = (i // width, i %% width)
  in (squares * width // 2 + rest) * (squares + 1) * width

-- | That form of the matrix whose entry (i, j), for j up to i, is `element i j`.
def triangle (n: i64) (element: i64 -> i64 -> f64) : *[]f64 =
  loop a = replicate (row_start n) 0 for i < n do
    loop a for j < i64.min n (round_up (i + 1) width) do
      a with [row_start i + j] = element (i64.max i j) (i64.min i j)

-- | In a matrix with entries up to 1, a sum of squares that is far below rounding. Ignoring it
-- keeps the remains of a matrix of low rank from dwindling into slow subnormal numbers.
local def negligible_square = 1e-60f64

-- | Not `f64.copysign`, which Futhark 0.25.32 rounds to float32.
def signed_like (model: f64) (size: f64) = if model < 0 then -size else size

-- | The `v` that reflects the first `i` entries of `row` onto the last of them, and what that entry
-- becomes.
local
def reflector (room: i64) (i: i64) (row: i64 -> f64) : (*[room]f64, f64) =
  let (last, others) = (row (i - 1), long_sum (i - 1) (\j -> row j * row j))
  let length = signed_like last (f64.sqrt (others + last * last))
  let reduced = others <= negligible_square
  let scale = if reduced then 0 else 1 / f64.sqrt (length * (length + last))
  let v = loop v = replicate room 0 for j < i do v with [j] = scale * row j
  in (v with [i - 1] = scale * (last + length), if reduced then last else -length)

-- | Subtract `u * transpose w + w * transpose u` from the first `rows` rows of `a`, and multiply
-- the result by `v`. Doing both in one sweep halves the traffic to memory.
local
def update_and_multiply [s] [room] (rows: i64) (u: [room]f64) (w: [room]f64) (v: [room]f64)
                                   (a: *[s]f64) : (*[s]f64, *[room]f64) =
  -- Rows are under n, and `room` is n rounded up to whole vectors.
  #[unsafe]
  loop (a, product) = (a, replicate room 0) for i < rows do
    let (start, u_i, w_i, v_i) = (row_start i, u[i], w[i], v[i])
    let add_multiple (factor: f64) xs ys = Lanes.combine (f64.mad factor) ys xs
    let (a, product, dots) =
      loop (a, product, dots) = (a, product, Lanes.build (\_ -> 0)) for g < i // width + 1 do
        let j = g * width
        let entries = add_multiple (-u_i) (Lanes.load a (start + j)) (Lanes.load w j)
        let entries = add_multiple (-w_i) entries (Lanes.load u j)
        -- Left of the diagonal square, an entry stands for its mirror image too.
        let mirrored = if g < i // width then v_i else 0
        let column = add_multiple mirrored (Lanes.load product j) entries
        let dots = Lanes.add_products entries (Lanes.load v j) dots
        in (Lanes.store a (start + j) entries, Lanes.store product j column, dots)
    let lanes = Lanes.store (buffer width 0) 0 dots
    in (a, product with [i] = fold (+) product[i] width (\lane -> lanes[lane]))

-- | `beside[i]` is the tridiagonal's entry (i + 1, i), and row i of `reflectors` starts with the i
-- entries of a `v`.
--
-- **Work** and **span:** `2 / 3 * n ** 3` multiply-adds.
def tridiagonalise [s] (n: i64) (a: *[s]f64)
                   : {diagonal: *[n]f64, beside: *[n]f64, reflectors: *[s]f64} =
  let room = round_up n width
  -- The rows above i still lack the last reflection, which `u` and `w` describe.
  let (a, beside, _, _) =
    loop (a, beside, u, w) = (a, replicate n 0, replicate room 0f64, replicate room 0f64)
    for i in n - 1..n - 2...0 do
      let start = row_start i
      let a = loop a for j < i + 1 do a with [start + j] = a[start + j] - u[i] * w[j] - w[i] * u[j]
      in if i == 0 then (a, beside, u, w) else
         let (v, element) = reflector room i (\j -> a[start + j])
         let (a, product) = update_and_multiply i u w v a
         let half = long_sum i (\j -> product[j] * v[j]) / 2
         in ( loop a for j < i do a with [start + j] = v[j]
            , beside with [i - 1] = element
            , v
            , loop w = product for j < i do w with [j] = w[j] - half * v[j]
            )
  let diagonal = in_order n (\i -> a[row_start i + i])
  in {diagonal, beside, reflectors = a}
