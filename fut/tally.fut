-- | Count a sample's distinct values in a hash table, if they are few, as they are in raw counts.
-- Only those then need sorting. Sequential, and linear in the length whatever the values are.

import "parts"
import "radix"

-- | With more distinct values than one in this many, sorting them all is as quick.
local def rarity = 8i64

-- | The values, counts and hash slots of this many fill a first-level cache.
local def most_distinct = 1024i64

-- | A first look at this many values must find a repeat in every four.
local def glance = 128i64

-- | Number the distinct values among `value 0` to `value (d - 1)`, and write each one's number to
-- `numbers`. `distinct` and `counts` are indexed by number, and are empty if there are too many
-- values or one is not finite.
def tally [d] (value: i64 -> f64) (numbers: *[d]u32)
          : ?[u].(*[d]u32, {distinct: [u]f64, counts: [u]u32}) =
  -- Slots are masked to the table, and numbers stay under `room`.
  #[unsafe]
  let room = i64.min most_distinct (d // rarity)
  let bits = u64.u32 (bit_length (u64.i64 room)) + 2
  let slot_of (x: f64) = i64.u64 ((f64.to_bits x * 0x9e3779b97f4a7c15) >> (64 - bits))
  let (numbers, _, distinct, counts, found, i, _) =
    -- Entry `room` is NaN, which equals nothing, and is what empty slots point to. Each collision
    -- uses up `patience`, which keeps the time linear.
    loop (numbers, slots, distinct, counts, found, i, patience) =
           (numbers, replicate (1 << i64.u64 bits) (u16.i64 room), replicate (room + 1) f64.nan,
            replicate room 0u32, 0, 0, d)
    while i < d && patience >= 0 do
      let number_in (slots: []u16) slot = i64.u16 slots[slot & ((1 << i64.u64 bits) - 1)]
      -- Nearly every value has been seen before, and is in its own slot.
      let (numbers, counts, i) =
        loop (numbers, counts, i)
        while i < d && distinct[number_in slots (slot_of (value i))] == value i do
          let number = number_in slots (slot_of (value i))
          in (numbers with [i] = u32.i64 number, counts with [number] = counts[number] + 1, i + 1)
      in if i == d then (numbers, slots, distinct, counts, found, i, patience) else
         let x = if value i == 0 then 0 else value i
         let taken slot = number_in slots slot < room && distinct[number_in slots slot] != x
         let slot = loop slot = slot_of x while taken slot do slot + 1
         let number = i64.min found (number_in slots slot)
         let too_many = number == room || (i < glance && 4 * found > 3 * glance)
         in if too_many || !(f64.abs x < f64.inf)
            then (numbers, slots, distinct, counts, found, i, -1)
            else ( numbers with [i] = u32.i64 number
                 , slots with [slot & ((1 << i64.u64 bits) - 1)] = u16.i64 number
                 , distinct with [number] = x
                 , counts with [number] = counts[number] + 1
                 , i64.max found (number + 1)
                 , i + 1
                 , patience - (slot - slot_of x)
                 )
  let u = if i == d then found else 0
  in (numbers, {distinct = take u distinct, counts = take u counts})
