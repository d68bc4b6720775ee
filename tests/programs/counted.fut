-- Programs whose tasks, runs and iterations are known.

entry mapped (xs: []i64) = map (* 2) xs

entry summed (xs: []i64) = i64.sum xs

entry scanned (xs: []i64) = scan (+) 0 xs

entry binned (bins: i64) (xs: []i64) = hist (+) 0 bins xs (map (const 1i64) xs)

entry flipped (xs: [][]i64) = transpose xs

-- With fewer rows than threads, the scheduler picks the nested version.
entry centred (rows: [][]i64) = map (\row -> let sum = i64.sum row in map (\x -> x - sum) row) rows

-- A `while` loop makes the task dynamic.
entry halved (xs: []i64) = map (\x -> loop x while x > 1 do x / 2) xs

entry repeated (steps: i64) (xs: []i64) = loop xs for _step < steps do map2 (+) xs (rotate 1 xs)

entry gathered (xs: []i64) (is: []i64) = map (\i -> xs[i]) is

entry sequential (x: i64) = x + 1

-- The scanned array never leaves the entry point.
entry scratch (xs: []i64) = let sums = scan (+) 0 xs in sums[0] + last sums
