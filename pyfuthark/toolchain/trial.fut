-- What a newly fetched compiler must get right: one task of each kind that the splice rewrites.

entry main (n: i64) : i64 =
  let sums = scan (+) 0 (map (\i -> i * i % 7) (iota n))
  let even = filter (\x -> x % 2 == 0) sums
  let bins = hist (+) 0 5 (map (% 5) even) even
  in i64.sum (map2 (*) bins (indices bins))
