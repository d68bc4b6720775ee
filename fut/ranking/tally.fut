-- | Count a sample's distinct values in a hash table, if they are few, as they are in raw counts.
-- Only those then need sorting.

import "../numbers"
import "../parts"
import "radix"

-- | With more distinct values than one in this many, sorting them all is as quick.
local def rarity = 8i64

-- | The values, counts and hash slots of this many fill a first-level cache.
local def most_distinct = 1024i64

-- | A quarter of the first values, this many, must be repeats. So continuous data wastes little.
local def trial = 128i64

-- | Before that, two of this many must be equal. Comparing all their pairs takes no branch, and so
-- costs a short sample less than a few entries in the table.
local def first_few = 32i64

local
def has_repeat [d] (xs: [d]f64) : bool =
  -- Indices are under `first_few`, which is checked to be within xs.
  let equal_pairs i = count first_few (\j -> #[unsafe] xs[i] == xs[j]) - 1
  in d < first_few || fold (+) 0 first_few equal_pairs > 0

-- | Distinct values are numbered as they are met. `numbers` has the number of each value of the
-- sample. The other arrays are indexed by number: the value, how often it occurs, and where.
type tally [d] [u] = {numbers: [d]u32, distinct: [u]f64, counts: [u]u32, example: [u]u32}

-- | The tally of a sample with no NaN. It has no distinct values if there are too many.
--
-- **Work** and **span:** O(d), whatever the values are.
def tally [d] (xs: [d]f64) : ?[u].tally [d] [u] =
  -- Slots are masked to the table, and numbers stay under `room`.
  #[unsafe]
  let room = if has_repeat xs then i64.min most_distinct (d // rarity) else 0
  -- Over four slots for each value keep collisions rare.
  let bits = u64.u32 (bit_length (u64.i64 room)) + 2
  let mask = (1 << i64.u64 bits) - 1
  -- Fibonacci hashing: the multiplier is 2 ** 64 over the golden ratio.
  let slot_of (x: f64) = i64.u64 ((f64.to_bits x * 0x9e3779b97f4a7c15) >> (64 - bits))
  let number_in (slots: []u16) slot = i64.u16 slots[slot & mask]
  -- Entry `room` of `distinct` is NaN, which equals nothing, and is what empty slots point to.
  -- Each collision uses up `patience`, which keeps the time linear.
  let ({numbers, distinct, counts, example}, _, {i, found, patience = _}) =
    loop ({numbers, distinct, counts, example}, slots, {i, found, patience}) =
           ( { numbers = buffer d 0u32
             , distinct = replicate (room + 1) f64.nan
             , counts = replicate room 0u32
             , example = buffer room 0u32
             }
           , replicate (mask + 1) (u16.i64 room)
           , {i = 0, found = 0, patience = d}
           )
    while i < d && patience >= 0 do
      -- Nearly every value has been seen before, and is in its own slot.
      let (numbers, counts, i) =
        loop (numbers, counts, i)
        while i < d && distinct[number_in slots (slot_of xs[i])] == xs[i] do
          let number = number_in slots (slot_of xs[i])
          in (numbers with [i] = u32.i64 number, counts with [number] = counts[number] + 1, i + 1)
      let x = if i == d || xs[i] == 0 then 0 else xs[i]
      let taken slot = number_in slots slot < room && distinct[number_in slots slot] != x
      let slot = loop slot = slot_of x while taken slot do slot + 1
      let number = i64.min found (number_in slots slot)
      in if i == d || number == room || (i < trial && 4 * found > 3 * trial)
         then ({numbers, distinct, counts, example}, slots, {i, found, patience = -1})
         else ( { numbers = numbers with [i] = u32.i64 number
                , distinct = distinct with [number] = x
                , counts = counts with [number] = counts[number] + 1
                , example = example with [number] = u32.i64 i
                }
              , slots with [slot & mask] = u16.i64 number
              , { i = i + 1
                , found = i64.max found (number + 1)
                , patience = patience - (slot - slot_of x)
                }
              )
  let u = if i == d then found else 0
  in {numbers, distinct = take u distinct, counts = take u counts, example = take u example}
