-- | The sequential core of every matrix product: a tile of sums held in registers.
--
-- A *factor* is a list of vectors, and a product is the matrix of the inner products of one
-- factor's vectors with another's. A *strip* is as many vectors as there are lanes, interleaved:
-- the columns of a row-major matrix of that width.

import "../parts"
import "lanes"

-- | Term `t` of vector `v` is at `start + v / width * group + v % width * vector + t * term`.
type factor 't [p] = {values: [p]t, start: i64, group: i64, vector: i64, term: i64}

-- | A product of `rows` vectors with `columns` vectors, each of `terms` terms.
type shape = {rows: i64, columns: i64, terms: i64}

-- | If `upper`, tiles below the diagonal are left out. With `wide_registers`, a tile spans two
-- strips, which fills AVX-512's pipelines but would spill from AVX2's registers. Neither changes
-- a sum.
type tiling = {upper: bool, wide_registers: bool}

-- | Six rows of two registers leave four of AVX2's sixteen for the factors, and are enough
-- independent sums to keep both multiply-add units busy. So are six rows of two for AVX-512.
def tile_rows = 6i64

module registers (R: real) (Lanes: lanes with scalar = R.t) = {
  -- | Add `left row t * right t lane`, over the `terms`, to up to `tile_rows` of the `sums`. Row
  -- `row` of the tile starts at `place row`.
  #[inline]
  def add_tile [n] (left: i64 -> i64 -> R.t) (right: i64 -> i64 -> R.t) (rows: range) (terms: i64)
                   (place: i64 -> i64) (sums: *[n]R.t) : *[n]R.t =
    -- The callers keep the tile within the factors and the sums.
    #[unsafe]
    -- A ragged tile repeats its last row, and so stores the same sum more than once.
    let row r = rows.first + i64.min r (rows.count - 1)
    let zero = Lanes.build (\_ -> R.i64 0)
    let tile =
      loop tile = (zero, zero, zero, zero, zero, zero) for t < terms do
        let lanes = Lanes.build (right t)
        let step r sum = let x = left (row r) t in Lanes.combine (\s y -> R.mad x y s) sum lanes
        in (step 0 tile.0, step 1 tile.1, step 2 tile.2,
            step 3 tile.3, step 4 tile.4, step 5 tile.5)
    let at r = place (row r)
    let total r sum = Lanes.combine (R.+) sum (Lanes.load sums (at r))
    let (t0, t1, t2) = (total 0 tile.0, total 1 tile.1, total 2 tile.2)
    let (t3, t4, t5) = (total 3 tile.3, total 4 tile.4, total 5 tile.5)
    -- Last row first: in the other order clang 22 spills sums from their registers.
    let sums = Lanes.store (Lanes.store (Lanes.store sums (at 5) t5) (at 4) t4) (at 3) t3
    in Lanes.store (Lanes.store (Lanes.store sums (at 2) t2) (at 1) t1) (at 0) t0
}

module tile (R: real) (Lanes: lanes with scalar = R.t) = {
  local module One = registers R Lanes
  local module Two = registers R (twice Lanes)
  local def width = Lanes.width

  -- | Terms summed in registers at a time. A strip of them takes a quarter of a first-level cache
  -- of 32 KiB, and rounding grows with this number rather than with all the terms.
  local def tile_terms = 128i64

  -- | Rows that meet a strip in turn: with `tile_terms`, they fit the second-level cache.
  local def band_rows = 96i64

  def position [p] (a: factor R.t [p]) (vector: i64) (term: i64) : i64 =
    a.start + vector // width * a.group + vector %% width * a.vector + term * a.term

  -- | The product, row-major, with its columns rounded up to whole strips. `b` must hold whole
  -- strips, with `vector = 1`.
  --
  -- **Work** and **span:** `rows * columns * terms`.
  #[noinline]
  def product [p] [q] ({upper, wide_registers}: tiling) ({rows, columns, terms}: shape)
                      (a: factor R.t [p]) (b: factor R.t [q]) : []R.t =
    -- The callers keep the shape within the factors.
    #[unsafe]
    let stride = round_up columns width
    let step = if wide_registers then 2 * width else width
    -- With one strip no row is used twice, and a few long streams are the quickest to fetch.
    let band_size = if stride == width && a.term == 1 then tile_rows else band_rows
    in loop sums = replicate (rows * stride) (R.i64 0) for band < ceil_div rows band_size do
         loop sums for run < ceil_div terms tile_terms do
           loop sums for s < ceil_div stride step do
             let terms = subrange (whole_range terms) tile_terms run
             let columns = subrange (whole_range stride) step s
             let needed = if upper then i64.min rows (columns.first + columns.count) else rows
             let band = subrange (whole_range needed) band_size band
             let left row t = a.values[position a row terms.first + t * a.term]
             let right t lane =
               b.values[position b columns.first terms.first + t * b.term
                        + lane // width * b.group + lane %% width]
             let place row = row * stride + columns.first
             let tiles = ceil_div band.count tile_rows
             in if columns.count == width
                then loop sums for tile < tiles do
                       One.add_tile left right (subrange band tile_rows tile) terms.count place sums
                else loop sums for tile < tiles do
                       Two.add_tile left right (subrange band tile_rows tile) terms.count place sums

  -- | The first `count` vectors of `a`, in strips with `room` for that many or more. A ragged last
  -- strip repeats the last vector.
  --
  -- **Work** and **span:** `count * terms`.
  #[noinline]
  def pack [p] (room: i64) (count: i64) (terms: i64) (a: factor R.t [p]) : [terms * room]R.t =
    -- `room` is a multiple of `width`, and the caller keeps `count` and `terms` within `a`.
    #[unsafe]
    loop strips = buffer (terms * room) (R.i64 0) for strip < ceil_div count width do
      let first lane = position a (i64.min (strip * width + lane) (count - 1)) 0
      in loop strips for t < terms do
           Lanes.store strips ((strip * terms + t) * width)
                       (Lanes.build (\lane -> a.values[first lane + t * a.term]))
}
