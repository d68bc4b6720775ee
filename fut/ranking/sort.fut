-- | Sort one sample: sequential, stable, and in linear time whatever the values are.
--
-- Values are rounded to short keys and radix-sorted on those. The few that share a key are put
-- right by insertion. A run of more is sorted again, on keys cut from the values' own bits, which
-- uses up at least a dozen of the 64 each time.
--
-- A sample too long for the cache is first partitioned into runs that fit.

import "keys"
import "../numbers"
import "../parts"
import "radix"

-- | Values on their way to ascending order, and the position that each came from.
type sorting [d] = {values: [d]f64, order: [d]u32}

-- | The runs that are still to be sorted. They never overlap.
local type stack [r] = {runs: [r]range, height: i64}

-- | How far insertion moves a value before its run is left to `sort_runs` instead. Chance almost
-- never gives five values one key.
local def longest_move = 4i64

-- | Runs are longer than `longest_move`, but for the few that a sort starts with, so they all fit.
local
def empty_stack (d: i64) : *stack [] =
  {runs = buffer (d // longest_move + 1) {first = 0, count = 0}, height = 0}

local
def push [r] (run: range) ({runs, height}: *stack [r]) : *stack [r] =
  {runs = runs with [height] = run, height = height + 1}

-- | Finish sorting a `run` that is in order of `key`, or else push the parts of it that are too
-- disordered for insertion.
local
def settle [d] [r] (key: f64 -> u32) (run: range) ({values, order}: *sorting [d])
                   (stack: *stack [r]) : (*sorting [d], *stack [r]) =
  -- Every index is checked against start or end first.
  #[unsafe]
  let (start, end) = (run.first, run.first + run.count)
  let next_descent (values: [d]f64) i = loop i while i < end && values[i - 1] <= values[i] do i + 1
  let ({values, order}, stack, _) =
    loop ({values, order}, stack, i) = ({values, order}, stack, next_descent values (start + 1))
    while i < end do
      let (value, position) = (values[i], order[i])
      let stop = i64.max start (i - longest_move)
      let (values, order, j) =
        loop (values, order, j) = (values, order, i) while j > stop && values[j - 1] > value do
          (values with [j] = values[j - 1], order with [j] = order[j - 1], j - 1)
      let (values, order) = (values with [j] = value, order with [j] = position)
      in if j == start || values[j - 1] <= value
         then let i = next_descent values (i + 1)
              in ({values, order}, stack, i)
         else let first = loop j while j > start && key values[j - 1] == key value do j - 1
              let last = loop i while i < end && key values[i] == key value do i + 1
              let i = next_descent values last
              in ({values, order}, push {first, count = last - first} stack, i)
  in ({values, order}, stack)

-- | Sort a `run` on keys cut from its values' own bits, and push what that leaves unsorted.
local
#[inline]
def sort_run [d] [r] (run: range) ({values, order}: *sorting [d]) (stack: *stack [r])
             : (*sorting [d], *stack [r]) =
  -- The run lies within the arrays, and `moves` is a permutation of its positions.
  #[unsafe]
  let {first, count = n} = run
  let digits = digits_for n
  let bits = if n <= most_paired then paired_bits else key_bits digits
  let window = bit_window bits n (\i -> values[first + i])
  let keys = in_order n (\i -> bitwise_key window values[first + i])
  let moves = if n <= most_paired then paired_order keys else radix_order digits keys
  let from i = first + i64.u32 moves[i]
  let (moved_values, moved_order) = unzip (in_order n (\i -> (values[from i], order[from i])))
  let values = write first n (\i -> moved_values[i]) values
  let order = write first n (\i -> moved_order[i]) order
  in settle (bitwise_key window) run {values, order} stack

-- | Sort every run on the stack, and the runs that this leaves.
local
#[inline]
def sort_runs [d] [r] ({values, order}: *sorting [d]) (stack: *stack [r]) : *sorting [d] =
  let ({values, order}, _) =
    loop ({values, order}, {runs, height}) = ({values, order}, stack) while height > 0 do
      let run = runs[height - 1]
      in sort_run run {values, order} {runs, height = height - 1}
  in {values, order}

-- | The positions of `xs`, which has no NaN, in ascending order of value.
--
-- **Work** and **span:** O(d).
#[noinline]
def ascending [d] (xs: [d]f64) : [d]i64 =
  let whole = push {first = 0, count = d} (empty_stack d)
  in each i64.u32 (sort_runs {values = copy xs, order = in_order d u32.i64} whole).order

-- | Sort on keys that are linear in the value, which leaves few runs.
local
def by_linear_keys [d] (xs: [d]f64) : (*sorting [d], *stack []) =
  let digits = digits_for d
  let line = line_for (key_bits digits) xs
  let order = radix_order digits (each (linear_key line) xs)
  -- `radix_order` gives a permutation of 0 to d - 1.
  let values = each (\j -> #[unsafe] xs[i64.u32 j]) order
  in settle (linear_key line) {first = 0, count = d} {values, order} (empty_stack d)

-- | Past this length, the radix sort's scattered reads and writes miss the cache so often that a
-- pass to partition the sample pays.
local def longest_whole = 400_000i64

-- | A partition has a run for every 2 ** 12 values. The fullest, of normal data, has four times
-- that, and its sort fits a second-level cache of 512 KiB.
local def run_bits = 12u32

-- | Values that are dealt out at a time, within the cache. Dealt straight into their runs, they
-- would wait for memory at every cache line.
local def hand = 16384i64

-- | How many of the `keys` in a range have each of the values under `bins`.
local
#[inline]
def histogram [d] (bins: i64) (keys: [d]u16) ({first, count}: range) : *[bins]u32 =
  #[unsafe]
  loop counts = replicate bins 0u32 for j < count do
    let key = i64.u16 keys[first + j]
    in counts with [key] = counts[key] + 1

-- | Deal the values into runs, each below the next, and leave those to be sorted.
local
def partitioned [d] (xs: [d]f64) : (*sorting [d], *stack []) =
  -- Keys are under `bins`, and counters under d.
  #[unsafe]
  let bits = u32.min 10 (bit_length (u64.i64 d) - run_bits)
  let bins = 1 << i64.u32 bits
  let line = line_for bits xs
  let keys = each (\x -> u16.u32 (linear_key line x)) xs
  let hand_of = subrange (whole_range d) hand
  let counts = in_order (ceil_div d hand) (\h -> histogram bins keys (hand_of h))
  let totals = in_order bins (\b -> fold (+) 0 (ceil_div d hand) (\h -> counts[h, b]))
  let ({runs, height}, _) =
    loop ({runs, height}, first) = (empty_stack d, 0) for count in totals do
      (push {first, count = i64.u32 count} {runs, height}, first + i64.u32 count)
  let (values, order, _) =
    loop (values, order, ends) = (buffer d 0, buffer d 0, starts totals) for h < ceil_div d hand do
      let {first, count} = hand_of h
      let (dealt, next) =
        loop (dealt, next) = (buffer hand 0u32, starts (in_order bins (\b -> counts[h, b])))
        for j in first..<first + count do
          let key = i64.u16 keys[j]
          let place = next[key]
          in (dealt with [i64.u32 place] = u32.i64 j, next with [key] = place + 1)
      in loop (values, order, ends) for b < bins do
           let (to, size) = (i64.u32 ends[b], i64.u32 counts[h, b])
           let position i = dealt[i64.u32 next[b] - size + i]
           in ( write to size (\i -> xs[i64.u32 (position i)]) values
              , write to size position order
              , ends with [b] = u32.i64 (to + size)
              )
  in ({values, order}, {runs, height})

-- | Sort a sample, which is not empty and has no NaN.
--
-- **Work** and **span:** O(d).
def sort [d] (xs: [d]f64) : *sorting [d] =
  let ({values, order}, stack) = if d > longest_whole then partitioned xs else by_linear_keys xs
  in sort_runs {values, order} stack
