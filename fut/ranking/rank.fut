-- | Rank every sample and average the sorted samples, with one sort a sample. While a sample is in
-- the cache, its census and its box are taken too.

import "../boxes"
import "codes"
import "../numbers"
import "../parts"
import "sample"
import "../samples"

-- | Each part has sums as long as the target. With at least this many samples to a part, they take
-- at most a third of the input's room.
local def least_samples = 3i64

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

  -- | One thread's work: some `rows` of a flat matrix, in arrays with room for `size` of them.
  local
  #[noinline]
  def rank_rows [c] [d] (log2: bool) (share: f64) (kept: [d]i64) (cells: [c]R.t) (width: i64)
                        (size: i64) (high_width: i64) (rows: range) =
    loop {low, high, sums, census, validity, landmarks, before} =
           { low = buffer (size * d) 0u16
           , high = buffer (size * high_width) 0u16
           , sums = replicate d 0f64
           , census = buffer size {total = 0, detected = 0, missing = 0, infinite = 0}
           , validity = buffer size {observed = 0, invalid = 0}
           , landmarks = buffer (size * landmark_count) 0u32
           , before = buffer (size * 5) 0f64
           }
    for row < rows.count do
      let counted = Samples.census_of cells width (rows.first + row)
      let xs = Samples.sample_of cells width kept (rows.first + row)
      let {observed, invalid} = validity_of log2 counted xs
      let m = observed - invalid
      let {sorted, holds, codes} = rank_sample log2 m (without_invalid log2 m xs)
      -- `high_width` is d or 0.
      let code j = #[unsafe] codes[j]
      let landmark l = holds[landmark_rank m l]
      in { low = write (row * d) d (\j -> u16.u32 (code j)) low
         , high = write (row * high_width) high_width (\j -> u16.u32 (code j >> 16)) high
         , sums = add_sorted share m sorted sums
         , census = census with [row] = counted
         , validity = validity with [row] = {observed, invalid}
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
    let size = ceil_div n (parts_for n least_samples)
    let high_width = if needs_wide_codes d then d else 0
    -- A power of two: it keeps the sums from overflowing, and costs no digit.
    let share = f64.ldexp 1 (i64.clz n - 64)
    -- Indexed by row and column, x is apt to be copied into a layout that the compiler prefers.
    let cells = flat x
    let rows = subrange (whole_range n) size
    let parts = in_parallel (ceil_div n size) (\p ->
      rank_rows log2 share kept cells width size high_width (rows p))
    let total = Sums.add_rows (map (.sums) parts)
    let validity = joined n (map (.validity) parts)
    in { codes = { low = joined (n * d) (map (.low) parts)
                 , high = joined (n * high_width) (map (.high) parts)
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
