-- | The Gram matrix `transpose A * A` of the centred data: `long * short ** 2` operations.
--
-- Panels of A are packed into strips, which serve as both factors. Only square blocks on and above
-- the diagonal are summed, and the rest is mirrored from them.

import "panels"
import "parts"
import "precision"

module gram (P: precision) = {
  open panels P

  -- | Rows in a packed panel: a strip of them fills a quarter of a first-level cache of 32 KiB,
  -- and each tile's sums are written once for every 1,536 multiply-add instructions.
  local def depth = 128i64

  -- | Up to this many columns, a thread holds a whole Gram matrix of its own.
  local def small = 320i64

  -- | Panels packed at a time for a larger matrix. Every slab rewrites all the blocks.
  local def slab_panels = 16i64

  -- | Panel `q` of A as strips of `depth` rows, padded with zeros to `size` columns.
  #[noinline]
  local
  def pack [v] [l] [h] [d] [o] (a: centred P.t [v] [l] [h] [d]) (q: i64) (out: *[o]P.t) : *[o]P.t =
    let rows = {first = q * depth, count = piece (long a) depth q}
    let (out, _) =
      loop (out, values) = (out, buffer (depth * width) (P.i64 0)) for s < ceil_div (short a) width do
        let columns = {first = s * width, count = piece (short a) width s}
        let (values, row, column) = block a rows columns values
        -- The block is at most depth by width, and out has a strip for every width columns.
        let out =
          #[unsafe]
          loop out for i < rows.count do
            let element c = if c < columns.count then values[i * row + c * column] else P.i64 0
            in P.lanes.store out ((s * depth + i) * width) (P.lanes.build element)
        in (out, values)
    in out

  -- | Add a packed panel's share to block (i, j), which is held as strips of `size` rows.
  local
  def add_panel [c] (m: i64) (size: i64) (i: i64, j: i64) (packed: []P.t) (start: i64) (rows: i64)
                    (sums: *[c]P.t) : *[c]P.t =
    loop sums for s < ceil_div (piece m size j) width do
      let needed = i64.min (piece m size i) (if i == j then (s + 1) * width else size)
      in P.accumulate sums (s * size * width)
                    packed (transposed_strips (start + i * size * depth) depth) needed rows
                    packed (start + (j * size + s * width) * depth)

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
      let (sums, _) =
        loop (sums, packed) = (zeros (size * size), buffer (size * depth) (P.i64 0))
        for q in panels * p // parts..<panels * (p + 1) // parts do
          let packed = pack a q packed
          in (add_panel (short a) size (0, 0) packed 0 (piece (long a) depth q) sums, packed)
      in sums
    in add_rows (in_parallel parts part)

  -- | Many blocks, each summed by one thread from slabs that all threads pack and share.
  local
  def by_blocks [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (size: i64) : []P.t =
    let m = short a
    let panels = ceil_div (long a) depth
    let blocks = block_number 0 (ceil_div m size)
    let panel_size = round_up m width * depth
    in flatten (loop sums = in_parallel blocks (\_ -> zeros (size * size))
                for slab < ceil_div panels slab_panels do
         let (first, count) = (slab * slab_panels, piece panels slab_panels slab)
         let packed = flatten (in_parallel count (\q -> pack a (first + q) (buffer panel_size (P.i64 0))))
         in in_parallel blocks (\b ->
              loop block = copy sums[b] for q < count do
                add_panel m size (block_position b) packed (q * panel_size)
                          (piece (long a) depth (first + q)) block))

  -- | The whole symmetric matrix, as strips of `round_up m width` rows.
  local
  def mirror (m: i64) (size: i64) (blocks: []P.t) : []P.t =
    let strips = ceil_div m width
    let strip s =
      loop out = buffer (strips * width * width) (P.i64 0) for t < strips do
        let (i, j) = (i64.min s t * width, i64.max s t * width)
        let start = (block_number (i // size) (j // size) * size + j %% size) * size + i %% size * width
        let (row, column) = if t <= s then (width, 1) else (1, width)
        -- size is a multiple of width, so the square lies within one block.
        in #[unsafe]
           loop out for r < width do
             P.lanes.store out ((t * width + r) * width)
                           (P.lanes.build (\c -> blocks[start + r * row + c * column]))
    in flatten (in_parallel strips strip)

  -- | The Gram matrix, and how it lies in its array.
  #[noinline]
  def gram [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) =
    let m = short a
    -- Larger blocks read the slab less often, but there must be hundreds to share out evenly.
    let size = if m <= small then round_up m width else if m < 1500 then row_unit else 2 * row_unit
    let blocks = if m <= small then by_rows a size else by_blocks a size
    in (mirror m size blocks, transposed_strips 0 (round_up m width))
}
