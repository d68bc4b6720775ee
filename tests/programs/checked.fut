-- Cases for `pyfuthark check`, named after the verdict that they should get.

-- ==
-- entry: sums
-- "right: written" input { [1f32, 2, 3.0001] } output { [1f32, 3, 6] 3i64 }
-- "right: random" compiled random input { [1001]f32 } auto output
-- "right: script" script input { let (a, n) = ramp 4 in stretch {factor = 2, xs = a} }
-- output { [0f32, 2, 6, 12] 4i64 }
-- "wrong: element" input { [1f32, 2, 3] } output { [1f32, 3, 7] 3i64 }
-- "wrong: shape" input { [1f32] } output { [1f32, 1] 1i64 }
-- "wrong: no error" input { [1f32] } error:
-- "skipped: tag" no_multicore input { [1f32] } output { [0f32] 0i64 }
-- "skipped: file" input @ absent.in
-- "not checked: type" input { [[1f32]] }
-- "not checked: count" input { [1f32] } output { [1f32] }
entry sums (xs: []f32) = (scan (+) 0 xs, length xs)

entry ramp (n: i64) = (tabulate n f32.i64, n)
entry stretch (s: {factor: f32, xs: []f32}) = map (* s.factor) s.xs

-- ==
-- entry: pick
-- "right: error" input { [0i64, 5] } error: Index \[5\] out
-- "wrong: other error" input { [0i64, 5] } error: division
-- "wrong: error" input { [0i64, 5] }
entry pick (xs: []i64) = map (\i -> xs[i]) xs

type~ maybe = #some ([]i32) | #none

-- ==
-- entry: compound
-- "right: in parts" input { 2 [1, 2] } output { [2, 4] 2 }
entry compound (p: (i32, []i32)) = {scaled = map (* p.0) p.1, times = p.0}

-- ==
-- entry: keep
-- "right: sums" script input { some 3 }
entry some (n: i64) : maybe = #some (map i32.i64 (iota n))
entry keep (m: maybe) : (maybe, [2](#odd | #even)) = (m, [#odd, #even])

-- Subtraction is not associative, so the result depends on how the array is cut.
entry difference (xs: []i32) = reduce (-) 0 xs

entry inverse (x: i32) = i32.(100 / x)
entry wild (xs: []i64) = #[unsafe] xs[xs[0]]
entry endless (n: i64) = loop x = 0 for i < n do (x * x + i) % 7

-- The compiler obeys the attribute, and the interpreter does not.
entry unset (xs: []i32) = #[blank] copy xs

-- The compiler drops an index whose value is not needed, and with it the error.
entry dropped (xs: []i32) = length [xs[5]]
