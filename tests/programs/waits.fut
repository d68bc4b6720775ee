-- Code whose threads wait for one another, or share scratch memory.

-- Allocates in each of its rounds, since its array changes size.
def churn (rounds: i64) : i64 =
  let xs =
    loop xs = [1i64] for round < rounds do
      let size = 1 + round % 3
      in #[unsafe] loop ys = replicate size xs[0] for i < size do ys with [i] = ys[i] + i
  in #[unsafe] xs[0]

-- Through a module, the compiler does not check for division by zero.
def work (rounds: i64) (divisor: i64) = let done = churn rounds in i64.(done / divisor)

entry scanned [n] (repeats: i64) (rounds: [n]i64) (divisors: [n]i64) =
  loop total = 0 for i < repeats do
    total + last (#[sequential_inner] scan (+) 0 (map2 (\r d -> work r d + i) rounds divisors))

entry filtered [n] (repeats: i64) (rounds: [n]i64) (divisors: [n]i64) =
  loop total = 0 for i < repeats do
    total + length (#[sequential_inner] filter (\(r, d) -> work r d + i > 0) (zip rounds divisors))

-- With more bins than elements, each update of a pair takes its bin's lock.
entry locked (xs: []i64) =
  let add (a, b) (c, d) = (a + c, assert (d >= 0) (b + d + a * c))
  in (hist add (0i64, 0i64) 100 (map (const 0) xs) (map (\x -> (0, x)) xs))[0].1

-- With no rows, the scheduler picks the nested version and cuts it into no parts.
entry row_sums (rows: [][]i64) = map (\row -> last (scan (+) 0 row)) rows

-- The operands of this operator get scratch memory for each part of the task.
entry sum_of_rows [w] (rows: [][w]i32) =
  reduce (\a b -> loop sums = copy a for i < w do sums with [i] = sums[i] + b[i]) (replicate w 0) rows
