-- | Count a sample's distinct values in a hash table, if they are few, as they are in raw counts
-- and in rounded proportions. Only those then need sorting.

import "../numbers"
import "../parts"
import "radix"

-- | With more distinct values than one in this many, sorting them all is as quick.
local def rarity = 8i64

-- | The values, counts and hash slots of this many fill a second-level cache.
local def most_distinct = 50_000i64

-- | About how many distinct values there are, by Chao's estimate from those that occur once and
-- twice among a few probes. Comparing every pair of probes takes no branch, and O(d) steps.
local
def expected_distinct [d] (xs: [d]f64) : i64 =
  -- Probes are under d.
  #[unsafe]
  let size = round_up (i64.f64 (1.5 * f64.sqrt (f64.i64 d))) 32
  let probes = in_order size (\i -> xs[i * (d // size)])
  let (once, twice) =
    loop (once, twice) = (0, 0) for i < size do
      let copies = count size (\j -> probes[j] == probes[i])
      in (once + i64.bool (copies == 1), twice + i64.bool (copies == 2))
  -- With no pair at all, as among continuous values and zeros, the estimate is kept high.
  in 4 * once * (once - 1) // (4 * twice + 1)

-- | Distinct values are numbered as they are met. `numbers` has the number of each value of the
-- sample. The other arrays are indexed by number: the value, how often it occurs, and where.
type tally [d] [u] = {numbers: [d]u32, distinct: [u]f64, counts: [u]u32, example: [u]u32}

-- | The tally of a sample with no NaN. It has no distinct values if there are too many.
--
-- **Work** and **span:** O(d), whatever the values are.
def tally [d] (xs: [d]f64) : ?[u].tally [d] [u] =
  -- Slots are masked to the table, and numbers stay under `room`.
  #[unsafe]
  let most = i64.min most_distinct (d // rarity)
  let room = if expected_distinct xs <= most then most else 0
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
             , distinct = buffer (room + 1) 0 with [room] = f64.nan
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
      in if i == d || number == room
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
