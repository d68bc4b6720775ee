import "tally"

-- A sample repeats `xs` until it has `d` values, of which one in eight may be distinct.
-- ==
-- entry: tallied
-- input { [5.0, 0.0, -0.0, 2.0] 24i64 } output { [5.0, 0.0, 2.0] [6u32, 12u32, 6u32] }
-- input { [5.0, 0.0, -0.0, 2.0] 16i64 } output { empty([0]f64) empty([0]u32) }
-- input { [5.0, f64.inf] 24i64 } output { [5.0, f64.inf] [12u32, 12u32] }
entry tallied [n] (xs: [n]f64) (d: i64) =
  let tallied = tally (tabulate d (\j -> xs[j % n]))
  in (tallied.distinct, tallied.counts)
