-- | Stable, sequential sorts on short integer keys: two counting passes or, for a few keys, a
-- comparison of every pair.

import "../parts"

-- | How many bits of the key each pass sorts on.
type digits = {low: u32, high: u32}

def bit_length (x: u64) = u32.i32 (64 - u64.clz x)

-- | Keys have this many more bits than positions, so that about one value in a hundred shares its
-- key with another. Short runs get fewer, or their counters would outnumber their values.
local def spare_bits = 8u32

-- | Beyond this, a pass has more counters than the first-level cache holds.
local def widest_digit = 13u32

-- | The digits for sorting `n` values. A position and a high digit must fit in 32 bits together.
def digits_for (n: i64) : digits =
  let position = bit_length (u64.i64 n)
  let wanted = position + u32.min spare_bits (position - position / 4)
  let high = u32.min (u32.min (wanted / 2) widest_digit) (32 - position)
  in {high, low = u32.min (wanted - high) widest_digit}

def key_bits ({low, high}: digits) = low + high

-- | Where each bin starts, from how many values it has.
def starts [m] (counts: *[m]u32) : *[m]u32 =
  #[unsafe]
  let (counts, _) =
    loop (counts, total) = (counts, 0) for i < m do
      let count = counts[i]
      in (counts with [i] = total, total + count)
  in counts

-- | The positions of `keys`, each under `2 ** key_bits digits`, in ascending order of key.
--
-- **Work** and **span:** O(n).
def radix_order [n] (digits: digits) (keys: *[n]u32) : *[n]u32 =
  -- Digits are under the number of counters, and counters under n.
  #[unsafe]
  let low key = i64.u32 (key & ((1 << digits.low) - 1))
  let high key = i64.u32 (key >> digits.low)
  let counters bits = replicate (1 << i64.u32 bits) 0u32
  let (lows, highs) =
    loop (lows, highs) = (counters digits.low, counters digits.high) for i < n do
      let key = keys[i]
      in (lows with [low key] = lows[low key] + 1, highs with [high key] = highs[high key] + 1)
  let (items, _) =
    loop (items, next) = (buffer n 0u32, starts lows) for i < n do
      let key = keys[i]
      let place = next[low key]
      let item = (u32.i64 i << digits.high) | (key >> digits.low)
      in (items with [i64.u32 place] = item, next with [low key] = place + 1)
  let (order, _) =
    loop (order, next) = (keys, starts highs) for i < n do
      let item = items[i]
      let digit = i64.u32 (item & ((1 << digits.high) - 1))
      let place = next[digit]
      in (order with [i64.u32 place] = item >> digits.high, next with [digit] = place + 1)
  in order

-- | Up to this many keys, comparing every pair without a branch beats the radix sort.
def most_paired = 96i64

-- | A key of this many bits and a position of 8 make a positive i32, of which AVX2 compares eight.
def paired_bits = 23u32

-- | The positions of at most `most_paired` keys of `paired_bits`, in ascending order of key.
--
-- **Work** and **span:** O(n ** 2).
def paired_order [n] (keys: *[n]u32) : *[n]u32 =
  -- Items are distinct, so the number of smaller ones is each one's place, which is under n.
  #[unsafe]
  -- Whole groups of four vectors, which is how clang unrolls, leave no scalar tail.
  let padded = (n + 31) & -32
  let items = loop items = replicate padded i32.highest for i < n do
                items with [i] = i32.u32 (keys[i] << 8) | i32.i64 i
  in loop order = keys for i < n do
       let smaller = fold (+) 0 padded (\j -> i32.bool (items[j] < items[i]))
       in order with [i64.i32 smaller] = u32.i64 i
