import "sort"

-- Equal values keep their order, and -0 equals 0.
-- ==
-- entry: positions
-- input { [3.0, -1.0, 0.0, -0.0, 3.0, -1e300] } output { [5i64, 1i64, 2i64, 3i64, 0i64, 4i64] }
-- input { [2.0] } output { [0i64] }
entry positions (xs: []f64) = ascending xs

-- Forty values that differ in their last bits, in reverse, share a key beside the outliers.
-- ==
-- entry: crowded
-- input { 40i64 } output { true }
entry crowded (n: i64) =
  let value i = if i % 2 == 0 then 1 + f64.i64 (2 * n - i) * f64.epsilon else f64.i64 (i - n) * 1e9
  let d = 2 * n
  let {values, order} = sort (tabulate d value)
  in all (\i -> values[i] < values[i + 1]) (iota (d - 1))
     && and (map2 (\v j -> v == value (i64.u32 j)) values order)
