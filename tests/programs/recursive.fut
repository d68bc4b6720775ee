-- Recursion, which Futhark has from 0.27.1.

def depth (n: i64) : i64 = if n == 0 then 0 else i64.max (depth (n - 1) + 1) (-n)

entry deep (n: i64) = depth n
entry each_deep (ns: []i64) = map depth ns

def fibonacci (n: i64) : i64 = if n < 2 then n else fibonacci (n - 1) + fibonacci (n - 2)

entry wide (n: i64) = fibonacci n
