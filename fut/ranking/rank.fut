-- | Rank every sample and average the sorted samples, with one sort a sample. While a sample is in
-- the cache, its census and its box are taken too.

import "../boxes"
import "codes"
import "../numbers"
import "../parts"
import "sample"
import "../samples"

-- | Each part has sums as long as the target, to clear and to add up. Eight samples make that a
-- small cost. Three will do where there would be few parts, and keep it to a third of the input.
local def parts_of (n: i64) = i64.max (parts_for n 8) (i64.min (most_parts // 4) (n // 3))

-- | Add `share` of a sample's `m` observed values to the `sums`, stretched to their length.
local
def add_sorted [d] (share: f64) (m: i64) (sorted: [d]f64) (sums: *[d]f64) : *[d]f64 =
  -- m is at most d, and `resample` stays under m.
  #[unsafe]
  if m == d then loop sums for i < d do sums with [i] = f64.mad share sorted[i] sums[i]
  else loop sums for i < if m > 0 then d else 0 do
         sums with [i] = sums[i] + share * resample (\j -> sorted[j]) m d (f64.i64 i)

-- | Infinity in the place of all but the `m` values that can be ranked, so that the rest sort last.
local
def without_invalid [d] (log2: bool) (m: i64) (xs: *[d]f64) : *[d]f64 =
  loop xs for j < if m == d then 0 else d do
    xs with [j] = if is_valid log2 xs[j] then xs[j] else f64.inf

-- | The first `n` values that the `parts` hold. Without `opaque`, the compiler would copy them.
local
def joined 'a [p] [s] (n: i64) (parts: [p][s]a) : [n]a = take n (flatten (opaque parts))

module rank (R: float) = {
  local module Samples = samples R

  -- | Sample `i` of a flat matrix: its census, and its `kept` features' validity and ranks.
  local
  def rank_row [c] [d] (log2: bool) (kept: [d]i64) (cells: [c]R.t) (width: i64) (i: i64) =
    let counted = Samples.census_of cells width i
    let xs = Samples.sample_of cells width kept i
    let valid = validity_of log2 counted xs
    let m = valid.observed - valid.invalid
    in (counted, valid, rank_sample log2 m (without_invalid log2 m xs))

  -- | One thread's work: some `rows`, in arrays with room for `size` of them. Inlined, it fills its
  -- task's results in place.
  local
  #[inline]
  def rank_rows [c] [d] (log2: bool) (share: f64) (kept: [d]i64) (cells: [c]R.t) (width: i64)
                        (size: i64) (narrow_width: i64) (wide_width: i64) (rows: range) =
    loop {narrow, wide, sums, census, validity, landmarks, before} =
           { narrow = buffer (size * narrow_width) 0u16
           , wide = buffer (size * wide_width) 0u32
           , sums = replicate d 0f64
           , census = buffer size {total = 0, detected = 0, missing = 0, infinite = 0}
           , validity = buffer size {observed = 0, invalid = 0}
           , landmarks = buffer (size * landmark_count) 0u32
           , before = buffer (size * 5) 0f64
           }
    for row < rows.count do
      let (counted, valid, {sorted, holds, codes}) =
        rank_row log2 kept cells width (rows.first + row)
      let m = valid.observed - valid.invalid
      -- One of the two widths is d, and the other 0.
      let code j = #[unsafe] codes[j]
      let landmark l = holds[landmark_rank m l]
      in { narrow = write (row * narrow_width) narrow_width (\j -> u16.u32 (code j)) narrow
         , wide = write (row * wide_width) wide_width code wide
         , sums = add_sorted share m sorted sums
         , census = census with [row] = counted
         , validity = validity with [row] = valid
         , landmarks = write (row * landmark_count) landmark_count landmark landmarks
         , before = write (row * 5) 5 (box_number m (\l -> sorted[landmark_rank m l])) before
         }

  -- | The `codes` of the `kept` features of `x`, of which there is at least one, and the `target`:
  -- the mean of their sorted samples.
  --
  -- **Work:** O(n * width). **Span:** O(n * width / most_parts + width).
  #[noinline]
  def rank [n] [width] [d] (log2: bool) (kept: [d]i64) (x: [n][width]R.t)
           : { codes: codes, target: [d]f64
             , census: [n]census, validity: [n]validity, boxes: boxes [n]
             } =
    let size = ceil_div n (parts_of n)
    let (narrow_width, wide_width) = if needs_wide_codes d then (0, d) else (d, 0)
    -- A power of two: it keeps the sums from overflowing, and costs no digit.
    let share = f64.ldexp 1 (i64.clz n - 64)
    -- Indexed by row and column, x is apt to be copied into a layout that the compiler prefers.
    let cells = flat x
    let rows = subrange (whole_range n) size
    let parts = in_parallel (ceil_div n size) (\p ->
      rank_rows log2 share kept cells width size narrow_width wide_width (rows p))
    let total = Sums.add_rows (map (.sums) parts)
    let validity = joined n (map (.validity) parts)
    in { codes = { narrow = joined (n * narrow_width) (map (.narrow) parts)
                 , wide = joined (n * wide_width) (map (.wide) parts)
                 }
       , target = each (/ (share * f64.i64 n)) total
       , census = joined n (map (.census) parts)
       , validity
       , boxes = { observed = map (.observed) validity
                 , landmarks = unflatten (joined (n * landmark_count) (map (.landmarks) parts))
                 , before = unflatten (joined (n * 5) (map (.before) parts))
                 }
       }
}
