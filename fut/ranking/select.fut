-- | Find the values of a few ranks without sorting the sample: count the values into bins, and sort
-- only the bins that those ranks fall in.

import "keys"
import "../parts"
import "radix"
import "sort"

-- | With bins of about eight values each, scanning the bins and sorting a few cost about the same.
-- Past 2 ** 12 of them, their counters would leave the first-level cache.
local def bin_bits (n: i64) = u32.min 12 (u32.max 4 (bit_length (u64.i64 n)) - 3)

-- | The positions in `xs` of the values that have the given ascending `ranks`, which are under `n`.
-- NaN ranks last. For an empty `xs` they are 0.
--
-- **Work** and **span:** O(n).
def ranked_at [r] [n] (ranks: [r]i64) (xs: [n]f64) : [r]u32 =
  if n == 0 then replicate r 0 else
  -- Keys are under `bins`, and the counts add up to n.
  #[unsafe]
  let bins = 1 << i64.u32 (bin_bits n)
  let line = line_for (bin_bits n) xs
  let keys = each (linear_key line) xs
  let counts =
    loop counts = replicate bins 0u32 for key in keys do
      counts with [i64.u32 key] = counts[i64.u32 key] + 1
  -- Leaving out the other bins lowers each rank by the number of values `skipped` before its own.
  let {wanted, lowered, bin = _, end = _, skipped = _} =
    loop {wanted, lowered, bin, end, skipped} =
           { wanted = replicate bins false, lowered = buffer r 0, bin = 0
           , end = i64.u32 counts[0], skipped = 0
           }
    for i < r do
      let (bin, end, skipped) =
        loop (bin, end, skipped) while end <= ranks[i] do
          let passed = if wanted[bin] then 0 else i64.u32 counts[bin]
          in (bin + 1, end + i64.u32 counts[bin + 1], skipped + passed)
      in { wanted = wanted with [bin] = true, lowered = lowered with [i] = ranks[i] - skipped
         , bin, end, skipped
         }
  let (candidates, size) =
    loop (candidates, size) = (buffer n 0u32, 0) for j < n do
      (candidates with [size] = u32.i64 j, size + i64.bool wanted[i64.u32 keys[j]])
  let candidate i = let x = xs[i64.u32 candidates[i]] in if x < f64.inf then x else f64.inf
  let order = ascending (in_order size candidate)
  in each (\rank -> candidates[order[rank]]) lowered
