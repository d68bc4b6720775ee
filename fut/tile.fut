-- | The sequential core of every matrix product: a tile of sums held in registers.
--
-- Matrices are flat arrays. The right factor and the result are *strips*: row-major matrices as
-- wide as a vector of lanes. A wider matrix is a sequence of strips, the last padded with zeros.

import "lanes"

-- | Where a left factor's elements lie. Rows come in groups of a strip's width, so that a transposed
-- sequence of strips can be described too: see `row_start`.
type layout = {start: i64, group: i64, row: i64, column: i64}

def row_start (width: i64) (a: layout) (i: i64) = a.start + i // width * a.group + i %% width * a.row

#[inline]
def element_of 't [p] (width: i64) (layout: layout) (a: [p]t) (i: i64) (j: i64) : t =
  #[unsafe] a[row_start width layout i + j * layout.column]

-- | Six rows of two registers leave four of AVX2's sixteen for the factors, and are enough
-- independent sums to keep both multiply-add units busy.
def tile_rows = 6i64

module tile (R: real) (V: lanes with scalar = R.t) = {
  -- | Add `a * b` to the strip at `c_start`, where `a` is `rows` by `depth` and `b` is the strip at
  -- `b_start`. The caller sees to it that all three lie within their arrays.
  #[inline]
  def accumulate [n] [q] (a: i64 -> i64 -> R.t) (rows: i64) (depth: i64) (b: [q]R.t) (b_start: i64)
                         (c_start: i64) (c: *[n]R.t) : *[n]R.t =
    #[unsafe]
    loop c for tile < (rows + tile_rows - 1) // tile_rows do
      -- A ragged last tile repeats the last row, and so stores the same sum more than once.
      let row r = i64.min (tile * tile_rows + r) (rows - 1)
      let zero = V.build (\_ -> R.i64 0)
      let sums =
        loop sums = (zero, zero, zero, zero, zero, zero) for j < depth do
          let right = V.build (\l -> b[b_start + j * V.width + l])
          let step r sum =
            let left = a (row r) j
            in V.combine (\s x -> R.(s + left * x)) sum right
          in (step 0 sums.0, step 1 sums.1, step 2 sums.2,
              step 3 sums.3, step 4 sums.4, step 5 sums.5)
      let place r = c_start + row r * V.width
      let total r sum = V.combine (R.+) sum (V.build (\l -> c[place r + l]))
      let (t0, t1, t2) = (total 0 sums.0, total 1 sums.1, total 2 sums.2)
      let (t3, t4, t5) = (total 3 sums.3, total 4 sums.4, total 5 sums.5)
      -- Last row first: in the other order clang 22 spills sums from their registers.
      let c = V.store (V.store (V.store c (place 5) t5) (place 4) t4) (place 3) t3
      in V.store (V.store (V.store c (place 2) t2) (place 1) t1) (place 0) t0

  -- | `a * b` as `strips` strips of `room` rows, for as many strips of `b`, from `b_start`.
  --
  -- Every use of `accumulate` adds seconds to the build, so this is the one to call if the left
  -- factor is stored and no loop carries the sums.
  #[noinline]
  def strip_product [p] [q] (strips: i64) (room: i64) (a: [p]R.t) (layout: layout)
                            (rows: i64) (depth: i64) (b: [q]R.t) (b_start: i64)
                    : *[strips * room * V.width]R.t =
    loop c = replicate (strips * room * V.width) (R.i64 0) for s < strips do
      accumulate (element_of V.width layout a) rows depth b (b_start + s * depth * V.width)
                 (s * room * V.width) c
}
