-- A program with test blocks of every kind, for the commands that read them.
-- ==
-- nobench input { 1i64 [1f32] } output { [1f32] }
-- "inline" input { 2i64
--                  [1f32, 2, f32.inf] }
-- compiled random input { 2i64 [1000]f32 } auto output
-- input @ packed.in.gz
-- input @ absent.in
-- script input { $loaddata "packed.in" }

entry main (n: i64) (xs: []f32) = map (* f32.i64 n) xs

-- ==
-- entry: pick
-- input { [0i64, 1] } output { [0i64, 1] }
-- "out of bounds" input { [0i64, 5] } error: Index \[5\] input { 0 }

entry pick (xs: []i64) = map (\i -> xs[i]) xs

entry sum_to (n: i64) = f64.sum (tabulate n (\i -> f64.sqrt (f64.i64 i)))
