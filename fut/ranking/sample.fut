-- | Rank one sample, by a tally if it has few distinct values, and otherwise by a sort.

import "codes"
import "../numbers"
import "../parts"
import "sort"
import "tally"

-- | A sample's `sorted` values, after any logarithm; for each of those a feature that `holds` it;
-- and each feature's code.
type ranked_sample [d] = {sorted: [d]f64, holds: [d]u32, codes: [d]u32}

-- | Take logarithms of the first `m` sorted values: one for each run of ties, as counts have many.
local
def logarithms [d] (m: i64) (sorted: *[d]f64) : *[d]f64 =
  -- m is at most d.
  #[unsafe]
  let (sorted, _, _) =
    loop (sorted, previous, result) = (sorted, f64.nan, 0) for i < m do
      let x = sorted[i]
      let result = if x == previous then result else log2_plus_one x
      in (sorted with [i] = result, x, result)
  in sorted

-- | Each feature's code, when the first `m` of the sorted values are observed. Ties come and go
-- unpredictably in real data, so both sweeps use masks rather than branches.
local
def codes_of [d] (m: i64) ({values, order}: sorting [d]) : *[d]u32 =
  -- m is at most d, and `order` is a permutation of 0 to d - 1.
  #[unsafe]
  let feature i = i64.u32 order[i]
  let codes = loop codes = buffer d 0u32 for i in m..<d do
                codes with [feature i] = u32.i64 (missing_code d)
  in if count (m - 1) (\i -> values[i] == values[i + 1]) == 0
     then loop codes for i < m do codes with [feature i] = u32.i64 i else
     -- For each position, the first of its run of ties, and then the run's code.
     let (runs, _) =
       loop (runs, first) = (buffer d 0u32 with [0] = 0, 0) for i in 1..<m do
         let first = i64.max first (i & -(i64.bool (values[i] > values[i - 1])))
         in (runs with [i] = u32.i64 first, first)
     let (runs, _, _) =
       loop (runs, last, first_of_next) = (runs, m - 1, m) for back < m do
         let i = m - 1 - back
         let first = i64.u32 runs[i]
         let last = i64.min last (i | -(i64.bool (first == first_of_next)) & i64.highest)
         in (runs with [i] = u32.i64 (first + last), last, first)
     let runs = loop runs for i < m do runs with [i] = u32.i64 (code_of_sum d (i64.u32 runs[i]))
     in loop codes for i < m do codes with [feature i] = runs[i]

local
def by_sort [d] (log2: bool) (m: i64) (xs: [d]f64) : ranked_sample [d] =
  let {values, order} = sort xs
  let values = if log2 then logarithms m values else values
  in {sorted = values, holds = order, codes = codes_of m {values, order}}

local
def by_tally [d] [u] (log2: bool) ({numbers, distinct, counts, example}: tally [d] [u])
             : ranked_sample [d] =
  -- The counts add up to d, and numbers are under u.
  #[unsafe]
  let order = ascending distinct
  let values = each (\i -> if log2 then log2_plus_one distinct[i] else distinct[i]) order
  let ({sorted, holds, codes}, _) =
    loop ({sorted, holds, codes}, {r, first}) =
           ({sorted = buffer d 0, holds = buffer d 0, codes = buffer u 0}, {r = 0, first = 0})
    while r < u do
      -- Distinct values can have the same logarithm.
      let next = loop next = r + 1 while next < u && values[next] == values[r] do next + 1
      let end = fold (+) first (next - r) (\i -> i64.u32 counts[order[r + i]])
      let (value, feature) = (values[r], example[order[r]])
      let code = if value == f64.inf then missing_code d else code_of_sum d (first + end - 1)
      in ( { sorted = loop sorted for i in first..<end do sorted with [i] = value
           , holds = loop holds for i in first..<end do holds with [i] = feature
           , codes = loop codes for i in r..<next do codes with [order[i]] = u32.i64 code
           }
         , {r = next, first = end}
         )
  in {sorted, holds, codes = each (\number -> codes[i64.u32 number]) numbers}

-- | Rank a sample that has `m` finite values, and infinity for each missing one.
--
-- **Work** and **span:** O(d).
def rank_sample [d] (log2: bool) (m: i64) (xs: [d]f64) : ranked_sample [d] =
  let tallied = tally xs
  in if null tallied.distinct then by_sort log2 m xs else by_tally log2 tallied
