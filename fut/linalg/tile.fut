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

module tile (R: real) (Lanes: lanes with scalar = R.t) = {
  local def width = Lanes.width

  -- | Six rows of two registers leave four of AVX2's sixteen for the factors, and are enough
  -- independent sums to keep both multiply-add units busy.
  local def tile_rows = 6i64

  -- | Terms summed in registers at a time. A strip of them takes a quarter of a first-level cache
  -- of 32 KiB, and rounding grows with this number rather than with all the terms.
  local def tile_terms = 128i64

  -- | Rows that meet a strip in turn: with `tile_terms`, they fit the second-level cache.
  local def band_rows = 96i64

  def position [p] (a: factor R.t [p]) (vector: i64) (term: i64) : i64 =
    a.start + vector // width * a.group + vector %% width * a.vector + term * a.term

  -- | Add the share of `terms` to one tile of `sums`, whose rows are `stride` apart.
  local
  #[inline]
  def add_tile [p] [q] [n] (a: factor R.t [p]) (b: factor R.t [q]) (rows: range) (column: i64)
                           (terms: range) (stride: i64) (sums: *[n]R.t) : *[n]R.t =
    -- The callers of `product` keep its shape within the factors.
    #[unsafe]
    -- A ragged tile repeats its last row, and so stores the same sum more than once.
    let row r = rows.first + i64.min r (rows.count - 1)
    let zero = Lanes.build (\_ -> R.i64 0)
    let tile =
      loop tile = (zero, zero, zero, zero, zero, zero) for t < terms.count do
        let right = Lanes.load b.values (position b column terms.first + t * b.term)
        let step r sum =
          let left = a.values[position a (row r) terms.first + t * a.term]
          in Lanes.combine (\s x -> R.mad left x s) sum right
        in (step 0 tile.0, step 1 tile.1, step 2 tile.2,
            step 3 tile.3, step 4 tile.4, step 5 tile.5)
    let place r = row r * stride + column
    let total r sum = Lanes.combine (R.+) sum (Lanes.load sums (place r))
    let (t0, t1, t2) = (total 0 tile.0, total 1 tile.1, total 2 tile.2)
    let (t3, t4, t5) = (total 3 tile.3, total 4 tile.4, total 5 tile.5)
    -- Last row first: in the other order clang 22 spills sums from their registers.
    let sums = Lanes.store (Lanes.store (Lanes.store sums (place 5) t5) (place 4) t4) (place 3) t3
    in Lanes.store (Lanes.store (Lanes.store sums (place 2) t2) (place 1) t1) (place 0) t0

  -- | The product, row-major, with its columns rounded up to whole strips. `b` must hold whole
  -- strips, with `vector = 1`. If `upper`, tiles below the diagonal are left at 0.
  --
  -- **Work** and **span:** `rows * columns * terms`.
  #[noinline]
  def product [p] [q] (upper: bool) ({rows, columns, terms}: shape)
                      (a: factor R.t [p]) (b: factor R.t [q]) : []R.t =
    let stride = round_up columns width
    -- With one strip no row is used twice, and a few long streams are the quickest to fetch.
    let band_size = if stride == width && a.term == 1 then tile_rows else band_rows
    in loop sums = replicate (rows * stride) (R.i64 0) for band < ceil_div rows band_size do
         loop sums for run < ceil_div terms tile_terms do
           loop sums for strip < stride // width do
             let needed = if upper then i64.min rows ((strip + 1) * width) else rows
             let band = subrange (whole_range needed) band_size band
             in loop sums for tile < ceil_div band.count tile_rows do
                  add_tile a b (subrange band tile_rows tile) (strip * width)
                           (subrange (whole_range terms) tile_terms run) stride sums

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
