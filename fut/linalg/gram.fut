-- | The Gram matrix `transpose A * A`, for an A that is given a panel at a time.
--
-- Panels come as strips, which serve as both factors. Only square blocks on and above the
-- diagonal are summed, and the rest is mirrored from them.

import "../parts"
import "../precision"
import "products"
import "tile"

-- | Blocks are numbered down each column of the upper triangle in turn.
local def block_number (i: i64) (j: i64) = j * (j + 1) // 2 + i

local
def block_position (b: i64) =
  let j = loop j = 0 while block_number 0 (j + 1) <= b do j + 1
  in (b - block_number 0 j, j)

module gram (P: precision) = {
  local module Products = P.products

  -- | Up to this many columns, a whole Gram matrix fits a thread's second-level cache.
  local def few_columns = 320i64

  -- | Rows of A taken at a time: enough to make adding their product to the sums a small cost.
  -- Neither is a multiple of 64, at which distance strips would compete for the same cache sets.
  local def panel_rows = 376i64
  local def slab_rows = 504i64

  -- | The columns of A's given rows and columns, as strips.
  type^ source = range -> range -> ?[p].[p]P.t

  -- | One block, summed over parts of the long side.
  local
  def by_rows (wide_registers: bool) (long: i64) (m: i64) (source: source) : []P.t =
    -- The parts' own matrices take at most an eighth of A's room.
    let cuts = {band = m, layers = parts_for long (i64.max panel_rows (8 * m)), run = panel_rows}
    in Products.in_parts cuts {rows = m, columns = m, terms = long} (\all run ->
         let columns = Products.strips run.count (source run all)
         in Products.product {upper = true, wide_registers}
                             {rows = m, columns = m, terms = run.count} columns columns)

  -- | Many blocks, each summed by one thread from slabs of rows that all threads make and share.
  local
  def by_blocks (wide_registers: bool) (long: i64) (m: i64) (size: i64) (source: source) : []P.t =
    let across = ceil_div m size
    let blocks = block_number 0 across
    let columns_of j = subrange (whole_range m) size j
    let add_slab (sums: [blocks][size * size]P.t) (slab: range) =
      let pack j =
        let strips = source slab (columns_of j)
        in buffer (slab.count * size) (P.i64 0) with [:length strips] = strips
      let packed = Products.strips slab.count (flat (in_parallel across pack))
      in in_parallel blocks (\b ->
           let (i, j) = block_position b
           let shape = {rows = piece m size i, columns = piece m size j, terms = slab.count}
           let share = Products.product {upper = i == j, wide_registers} shape
                                        (Products.skip (i * size) 0 packed)
                                        (Products.skip (j * size) 0 packed)
           in Products.add_product shape share size (copy sums[b]))
    in flat (loop sums = replicate blocks (replicate (size * size) (P.i64 0))
             for s < ceil_div long slab_rows do
               add_slab sums (subrange (whole_range long) slab_rows s))

  -- | The whole symmetric matrix, from its upper blocks.
  local
  def mirror (m: i64) (size: i64) (blocks: []P.t) : [m][m]P.t =
    in_parallel m (\row ->
      let (i, r) = (row // size, row %% size)
      -- `piece` keeps the columns under m, and so within the blocks.
      in #[unsafe]
         loop out = buffer m (P.i64 0) for j < ceil_div m size do
           let start = block_number (i64.min i j) (i64.max i j) * size * size
           in loop out for c < piece m size j do
                let within = if row <= j * size + c then r * size + c else c * size + r
                in out with [j * size + c] = blocks[start + within])

  -- | The Gram matrix of an A of `long` rows and `m` columns.
  --
  -- **Work:** `long * m ** 2 / 2`. **Span:** that over `most_parts`, or one block's for many
  -- columns.
  def gram (wide_registers: bool) (long: i64) (m: i64) (source: source) : [m][m]P.t =
    -- Larger blocks read the slab less often, but there must be hundreds to share out evenly.
    let size = if m <= few_columns then m else if m < 1500 then row_unit else 2 * row_unit
    let blocks = if m <= few_columns then by_rows wide_registers long m source
                 else by_blocks wide_registers long m size source
    in mirror m size blocks
}
