-- | The Gram matrix `transpose A * A` of the centred data: `long * short ** 2` operations.
--
-- Panels of A are packed into strips, which serve as both factors. Only square blocks on and above
-- the diagonal are summed, and the rest is mirrored from them.

import "centred"
import "matrix"
import "parts"
import "precision"
import "tile"

module gram (P: precision) = {
  open centred P

  -- | Rows in a packed panel: a strip of them fills a quarter of a first-level cache of 32 KiB,
  -- and each tile's sums are written once for every 1,536 multiply-add instructions.
  local def depth = 128i64

  -- | Up to this many columns, a thread holds a whole Gram matrix of its own.
  local def small = 320i64

  -- | Panels packed at a time for a larger matrix. Every slab rewrites all the blocks.
  local def slab_panels = 16i64

  -- | Panel `q` of A, in the `size` columns of block `j`, as strips of `depth` rows. A ragged last
  -- strip repeats the last column.
  local
  #[noinline]
  def pack [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (size: i64) (q: i64) (j: i64)
           : [size * depth]P.t =
    -- Rows and columns are held within A, and `size` is a multiple of `width`.
    #[unsafe]
    let strips (element: i64 -> i64 -> P.t) =
      let strip (column: i64 -> i64) (s: i64) (out: *[size * depth]P.t) : *[size * depth]P.t =
        loop out for i < piece (long a) depth q do
          let lane c = element (q * depth + i) (column (j * size + s * width + c))
          in P.lanes.store out ((s * depth + i) * width) (P.lanes.build lane)
      let (whole, rest) = (piece (short a) size j // width, piece (short a) size j %% width)
      let out = loop out = buffer (size * depth) (P.i64 0) for s < whole do strip id s out
      in if rest == 0 then out else strip (i64.min (short a - 1)) whole out
    in reading a.x (\value ->
         let element i j = P.((value i j - a.centre[j]) * a.weight[j])
         in if a.wide then strips (flip element) else strips element)

  -- | Add the share of packed panels, with `rows` rows in all, to block (i, j), which is held as
  -- strips of `size` rows.
  local
  #[noinline]
  def add_panels [c] (m: i64) (size: i64) (i: i64, j: i64) (packed: []P.t) (rows: i64)
                     (sums: *[c]P.t) : *[c]P.t =
    loop sums for q < ceil_div rows depth do
      let start column = (q * round_up m size + column) * depth
      let left = element_of width (transposed_strips (start (i * size)) depth) packed
      in loop sums for s < ceil_div (piece m size j) width do
           let needed = i64.min (piece m size i) (if i == j then (s + 1) * width else size)
           in P.accumulate left needed (piece rows depth q) packed (start (j * size + s * width))
                           (s * size * width) sums

  -- | Blocks are numbered down each column of the upper triangle in turn.
  local def block_number (i: i64) (j: i64) = j * (j + 1) // 2 + i

  local
  def block_position (b: i64) =
    let j = loop j = 0 while block_number 0 (j + 1) <= b do j + 1
    in (b - block_number 0 j, j)

  -- | One block, summed over parts of the long side.
  local
  def by_rows [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (size: i64) : []P.t =
    let panels = ceil_div (long a) depth
    -- The parts' own matrices take at most a third of the data's room.
    let parts = i64.min panels (parts_for (long a) (3 * size))
    let part p =
      loop sums = zeros (size * size) for q in panels * p // parts..<panels * (p + 1) // parts do
        add_panels (short a) size (0, 0) (pack a size q 0) (piece (long a) depth q) sums
    in add_rows (in_parallel parts part)

  -- | Many blocks, each summed by one thread from slabs that all threads pack and share.
  local
  def by_blocks [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (size: i64) : []P.t =
    let m = short a
    let across = ceil_div m size
    let blocks = block_number 0 across
    let sums =
      loop sums = in_parallel blocks (\_ -> zeros (size * size))
      for slab < ceil_div (long a) (slab_panels * depth) do
        let rows = piece (long a) (slab_panels * depth) slab
        let packed = flat (in_parallel (ceil_div rows depth * across) (\p ->
          pack a size (slab * slab_panels + p // across) (p %% across)))
        in in_parallel blocks (\b ->
             add_panels m size (block_position b) packed rows (copy sums[b]))
    in flat sums

  -- | The whole symmetric matrix, in rows of `round_up m width`. Products stream it fastest so.
  local
  def mirror (m: i64) (size: i64) (blocks: []P.t) : []P.t =
    let strips = ceil_div m width
    let band s =
      loop out = buffer (width * strips * width) (P.i64 0) for t < strips do
        let (i, j) = (i64.min s t * width, i64.max s t * width)
        let block = block_number (i // size) (j // size)
        let start = (block * size + j %% size) * size + i %% size * width
        let (row, column) = if s <= t then (width, 1) else (1, width)
        -- size is a multiple of width, so the square lies within one block.
        in #[unsafe]
           loop out for r < width do
             P.lanes.store out ((r * strips + t) * width)
                           (P.lanes.build (\c -> blocks[start + r * row + c * column]))
    in flatten (in_parallel strips band)

  -- | The Gram matrix, and how it lies in its array.
  #[noinline]
  def gram [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) =
    let m = short a
    -- Larger blocks read the slab less often, but there must be hundreds to share out evenly.
    let size = if m <= small then round_up m width else if m < 1500 then row_unit else 2 * row_unit
    let blocks = if m <= small then by_rows a size else by_blocks a size
    in (mirror m size blocks, strided 0 (round_up m width) 1)
}
