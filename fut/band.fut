-- | Eigenvalues and leading eigenvectors of a small symmetric band matrix, in float64.
--
-- Plane rotations reduce the band to a tridiagonal and then, as QR steps with Wilkinson's shift, to
-- a diagonal: O(n^2 * bandwidth) work. They are logged and replayed on the k wanted vectors alone,
-- O(n^2 * k), which leaves those orthonormal however close their eigenvalues are.

import "lanes"
import "parts"
import "sort"

-- | Rotations of rows `plane` and `plane + 1`, as (plane, cosine, sine).
local type log [r] = [r](i32, f64, f64)

-- | Rotate rows and columns `plane` and `plane + 1` so as to turn (x, y) into (r, 0), and then chase
-- the entry that this puts outside the band down to row `end`. Columns before `column` are zero in
-- those rows. Entry (i, j) is at `a[j * stride + i - j]`, with room for one diagonal beyond `band`.
local
def chase [s] [r] (stride: i64) (band: i64) (end: i64) (column: i64) (plane: i64) (x: f64) (y: f64)
                  (a: *[s]f64) (log: *log [r]) (logged: i64) : (*[s]f64, *log [r], i64) =
  -- Rows stay under end and within band + 1 of the diagonal. The callers leave room in the log.
  #[unsafe]
  let at i j = j * stride + i - j
  let (a, log, logged, _, _, _, _) =
    loop (a, log, logged, column, p, x, y) = (a, log, logged, column, plane, x, y)
    while y * y > 1e-290 do
      let inverse = 1 / f64.sqrt (x * x + y * y)
      let (c, s) = (x * inverse, y * inverse)
      let turn (a: *[]f64) i j =
        let (u, v) = (a[i], a[j])
        in a with [i] = c * u + s * v with [j] = c * v - s * u
      let a = loop a for j in column..<p do turn a (at p j) (at (p + 1) j)
      let a = if column < p then a with [at (p + 1) column] = 0 else a
      let (u, w, v) = (a[at p p], a[at (p + 1) p], a[at (p + 1) (p + 1)])
      let moved = s * (v - u) + 2 * c * w
      let a = a with [at p p] = u + s * moved
                with [at (p + 1) (p + 1)] = v - s * moved
                with [at (p + 1) p] = c * moved - w
      let a = loop a for i in p + 2..<i64.min end (p + band + 2) do turn a (at i p) (at i (p + 1))
      let next = p + band
      let (x, y) = if next + 1 < end then (a[at next p], a[at (next + 1) p]) else (0, 0)
      in (a, log with [logged] = (i32.i64 p, c, s), logged + 1, p, next, x, y)
  in (a, log, logged)

local
def tridiagonalise [s] [r] (n: i64) (band: i64) (a: *[s]f64) (log: *log [r]) =
  let stride = band + 2
  in loop (a, log, logged) = (a, log, 0) for j < n do
       let reach = i64.min band (n - 1 - j)
       in loop (a, log, logged) for step < reach - 1 do
            let below = reach - step
            let (x, y) = (a[j * stride + below - 1], a[j * stride + below])
            let a[j * stride + below] = if y * y > 1e-290 then y else 0
            in chase stride band n j (j + below - 1) x y a log logged

-- | QR steps on a tridiagonal of norm about 1, until it is diagonal or the log is full.
local
def diagonalise [s] [r] (n: i64) (stride: i64) (a: *[s]f64) (log: *log [r]) (logged: i64) =
  let negligible (a: [s]f64) j =
    let beside = f64.abs a[j * stride] + f64.abs a[(j + 1) * stride]
    in f64.abs a[j * stride + 1] <= f64.epsilon * (beside + 0.125)
  let (a, log, logged, end, _) =
    loop (a, log, logged, end, steps) = (a, log, logged, n, 0)
    while end > 1 && logged + end <= r && steps < r do
      if negligible a (end - 2) then (a, log, logged, end - 1, steps) else
      let first = loop j = end - 2 while j > 0 && !(negligible a (j - 1)) do j - 1
      let (last, off) = (a[(end - 1) * stride], a[(end - 2) * stride + 1])
      let half = (a[(end - 2) * stride] - last) / 2
      let shift = last - off * off / (half + f64.copysign (f64.hypot half off) half)
      let (x, y) = (a[first * stride] - shift, a[first * stride + 1])
      let (a, log, logged) = chase stride 1 end first first x y a log logged
      in (a, log, logged, end, steps + 1)
  in (a, log, logged, end <= 1)

-- | Vectors rotated together: enough to hide the wait for the previous rotation's result.
local module V = twice (twice (four_lanes f64))

-- | Undo the logged rotations on the unit vectors that `wanted` names.
local
def replay [k] [r] (n: i64) (log: log [r]) (logged: i64) (wanted: [k]i64) : [k][n]f64 =
  let group g =
    let units = loop units = replicate (n * V.width) 0 for l < piece k V.width g do
                  units with [wanted[g * V.width + l] * V.width + l] = 1
    -- Logged planes are under n - 1.
    let rows =
      #[unsafe]
      loop rows = units for back < logged do
        let (plane, c, s) = log[logged - 1 - back]
        let at = i64.i32 plane * V.width
        let (u, v) = (V.build (\l -> rows[at + l]), V.build (\l -> rows[at + V.width + l]))
        let upper = V.combine (\u v -> c * u - s * v) u v
        let lower = V.combine (\u v -> s * u + c * v) u v
        in V.store (V.store rows at upper) (at + V.width) lower
    in tabulate_2d V.width n (\l i -> rows[i * V.width + l])
  in take k (flatten (in_parallel (ceil_div k V.width) group))

-- | All eigenvalues, descending, and the first `k` eigenvectors as rows, of the matrix whose entry
-- (j + o, j) is `lower[j, o]`. Fails if the iteration does not converge, as it never does on NaN.
#[noinline]
def band_eigenpairs [n] [b] (k: i64) (lower: [n][b]f64) : ([n]f64, [k][n]f64) =
  let element j o = if o < b && j + o < n then lower[j, o] else 0
  let size = fold (+) 0 n (\j -> fold (+) 0 b (\o -> f64.abs (element j o)))
  let largest = fold f64.max 1e-290 n (\j -> f64.abs lower[j, 0])
  let stride = b + 1
  let a = flatten (in_order n (\j -> in_order stride (\o -> element j o / largest)))
  -- The band takes under n^2 / 2 rotations, and the QR steps about n^2.
  let log = buffer (3 * n * n + 64 * n) (0, 0, 0)
  let (a, log, logged) = tridiagonalise n (b - 1) a log
  let (a, log, logged, diagonal) = diagonalise n stride a log logged
  let converged = diagonal && size < f64.inf
  let order = ascending (assert converged (in_order n (\j -> -a[j * stride])))
  in (in_order n (\i -> a[order[i] * stride] * largest), replay n log logged (take k order))
