-- | All eigenvalues and the leading eigenvectors of a stored symmetric matrix, in float64.
--
-- Reflections reduce it to a tridiagonal, and QR steps with Wilkinson's shift to a diagonal. The
-- steps' rotations are logged. They and the reflections are then undone on the wanted unit vectors
-- alone, which leaves those orthonormal however close their eigenvalues are.

import "../linalg/lanes"
import "../parts"
import "../ranking/sort"
import "householder"

-- | A QR step turns each row of a range, but its last, with the next. The log has every step's
-- range, and every rotation's cosine and sine, in order.
local
type log [s] [r] = {steps: [s]range, step_count: i64, rotations: [r](f64, f64), rotation_count: i64}

local type tridiagonal [n] = {diagonal: [n]f64, beside: [n]f64}

-- | Whether entry (i + 1, i) is only rounding, in a matrix whose largest diagonal entry was 1.
local
#[inline]
def is_negligible [n] ({diagonal, beside}: tridiagonal [n]) (i: i64) =
  f64.abs beside[i] <= f64.epsilon * (f64.abs diagonal[i] + f64.abs diagonal[i + 1] + 0.125)

-- | The eigenvalue of the square of two rows that ends at `last` which is nearer its last entry.
local
def wilkinson_shift [n] ({diagonal, beside}: tridiagonal [n]) (last: i64) =
  let (half, off) = ((diagonal[last - 1] - diagonal[last]) / 2, beside[last - 1])
  in diagonal[last] - off * off / (half + signed_like half (f64.hypot half off))

-- | The cosine and sine that turn (x, y) into (length, 0), and that length.
local
def rotation (x: f64) (y: f64) =
  let length = f64.sqrt (f64.mad x x (y * y))
  -- Below this the squares have lost digits to underflow.
  in if length > 1e-145 then (x / length, y / length, length) else (1, 0, x)

-- | One implicit QR step on the rows from `first` to `last`: each rotation leaves a bulge, which
-- the next moves down a row. They are logged after the first `logged`.
local
def qr_step [n] [r] (first: i64) (last: i64) ({diagonal, beside}: *tridiagonal [n])
                    (rotations: *[r](f64, f64)) (logged: i64) : (*tridiagonal [n], *[r](f64, f64)) =
  let start = (diagonal[first] - wilkinson_shift {diagonal, beside} last, beside[first])
  let (diagonal, beside, rotations, _) =
    loop (diagonal, beside, rotations, (x, bulge)) = (diagonal, beside, rotations, start)
    for i in first..<last do
      let (c, s, length) = rotation x bulge
      let beside = if i > first then beside with [i - 1] = length else beside
      let (upper, off, lower) = (diagonal[i], beside[i], diagonal[i + 1])
      let below = if i + 1 < last then beside[i + 1] else 0
      let moved = f64.mad s (lower - upper) (2 * c * off)
      let turned = f64.mad c moved (-off)
      in ( diagonal with [i] = f64.mad s moved upper with [i + 1] = f64.mad (-s) moved lower
         , beside with [i] = turned with [i + 1] = c * below
         , rotations with [logged + i - first] = (c, s)
         , (turned, s * below)
         )
  in ({diagonal, beside}, rotations)

-- | The eigenvalues, the log, and whether it sufficed.
--
-- **Work** and **span:** about `n ** 2` rotations.
local
def diagonalise [n] ({diagonal, beside}: *tridiagonal [n]) =
  -- An eigenvalue takes under two steps on average, of n / 2 rotations. Only NaN takes this many.
  let (most_steps, most_rotations) = (30 * n, 2 * n * n + 64 * n)
  let ({diagonal, beside = _}, log, last) =
    loop ({diagonal, beside}, {steps, step_count, rotations, rotation_count}, last) =
           ( {diagonal, beside}
           , { steps = buffer most_steps (whole_range 0), step_count = 0
             , rotations = buffer most_rotations (0, 0), rotation_count = 0
             }
           , n - 1
           )
    while last > 0 && step_count < most_steps && rotation_count + last <= most_rotations do
      if is_negligible {diagonal, beside} (last - 1)
      then ({diagonal, beside}, {steps, step_count, rotations, rotation_count}, last - 1) else
      let first = loop i = last - 1 while i > 0 && !(is_negligible {diagonal, beside} (i - 1)) do
                    i - 1
      let ({diagonal, beside}, rotations) =
        qr_step first last {diagonal, beside} rotations rotation_count
      in ( {diagonal, beside}
         , { steps = steps with [step_count] = {first, count = last - first + 1}
           , step_count = step_count + 1
           , rotations
           , rotation_count = rotation_count + last - first
           }
         , last
         )
  in (diagonal, log, last <= 0)

-- | Vectors worked on together: enough to hide the wait for the previous rotation's result.
local module Lanes = twice Eight
local def width = Lanes.width

-- | Undo the logged steps on a strip of unit vectors, whose first non-zero row is `first_row`.
local
def undo_rotations [m] [s] [r] (log: log [s] [r]) (first_row: i64) (strip: *[m]f64) : *[m]f64 =
  -- Logged ranges lie within the matrix.
  #[unsafe]
  let (strip, _) =
    loop (strip, end) = (strip, log.rotation_count) for back < log.step_count do
      let {first, count} = log.steps[log.step_count - 1 - back]
      let last = first + count - 1
      -- The latest steps end highest, and those that end above `first_row` turn only zeros.
      let turns = if last < first_row then 0 else count - 1
      let (strip, top) =
        loop (strip, lower) = (strip, Lanes.load strip (last * width)) for t < turns do
          let (c, s) = log.rotations[end - 1 - t]
          let upper = Lanes.load strip ((last - 1 - t) * width)
          let turned = Lanes.combine (\u l -> f64.mad c l (s * u)) upper lower
          in (Lanes.store strip ((last - t) * width) turned,
              Lanes.combine (\u l -> f64.mad (-s) l (c * u)) upper lower)
      in (Lanes.store strip ((last - turns) * width) top, end - (count - 1))
  in strip

-- | Undo the reflections on a strip of `n` rows. One sweep applies a reflection, and finds the
-- inner products that the next one needs.
local
def undo_reflections [m] (n: i64) (reflectors: []f64) (strip: *[m]f64) : *[m]f64 =
  -- Reflector i has i entries, and the strip has n rows.
  #[unsafe]
  let zero = Lanes.build (\_ -> 0)
  let add_multiple (factor: f64) xs sums = Lanes.combine (f64.mad factor) xs sums
  let (strip, _) =
    loop (strip, dots) = (strip, zero) for i < n do
      let (v, next) = (row_start i, row_start (i64.min (i + 1) (n - 1)))
      let (strip, next_dots) =
        loop (strip, next_dots) = (strip, zero) for j < i do
          let row = add_multiple (-reflectors[v + j]) dots (Lanes.load strip (j * width))
          in (Lanes.store strip (j * width) row, add_multiple reflectors[next + j] row next_dots)
      let next_dots = add_multiple reflectors[next + i] (Lanes.load strip (i * width)) next_dots
      in (strip, next_dots)
  in strip

local
#[noinline]
def solve [s] (n: i64) (k: i64) (a: *[s]f64) : ([n]f64, [k][n]f64) =
  let {diagonal, beside, reflectors} = tridiagonalise n a
  let (values, log, converged) = diagonalise {diagonal, beside}
  let order = ascending (each (\value -> if converged then -value else 0) values)
  let vectors_of g =
    let wanted lane = order[g * width + lane]
    let count = piece k width g
    let units = loop units = replicate (n * width) 0 for lane < count do
                  units with [wanted lane * width + lane] = 1
    let strip = undo_rotations log (fold i64.min n count wanted) units
    let strip = undo_reflections n reflectors strip
    in in_order width (\lane -> in_order n (\i -> strip[i * width + lane]))
  in ( each (\i -> if converged then values[i] else f64.nan) order
     , take k (flatten (in_parallel (ceil_div k width) vectors_of))
     )

-- | All eigenvalues, descending, and the first `k` eigenvectors as rows, of the positive
-- semi-definite matrix whose entry (i, j), for j up to i, is `element i j`. The values are NaN if
-- the iteration fails.
--
-- **Work:** `n ** 2 * (n + k)`. **Span:** `n ** 3`.
def eigenpairs (n: i64) (k: i64) (element: i64 -> i64 -> f64) : ([n]f64, [k][n]f64) =
  let largest = fold f64.max 0 n (\i -> f64.abs (element i i))
  let unit = if largest > 0 then largest else 1
  let (values, vectors) = solve n k (triangle n (\i j -> element i j / unit))
  in (each (* unit) values, vectors)
