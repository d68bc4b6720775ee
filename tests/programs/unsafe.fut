-- ==
-- input { [5, 6] 1i64 } output { 6 }
-- "beyond" input { [5, 6] 2i64 }
entry main (xs: []i32) (i: i64) = #[unsafe] xs[i]

type box = #box i32 | #none
entry box (x: i32) : box = #box x
entry unbox (b: box) = match b case #box x -> x case #none -> 0

-- ==
-- entry: asserted
-- compiled input { 0 } output { 1 }
entry asserted (x: i32) = #[unsafe] assert (x > 0) (x + 1)
