-- Ways to fail that the stock runtime does not survive.

entry lookup (table: []f64) (keys: []i64) = map (\key -> table[key]) keys

-- Row 0 fails late, while the other rows are allocating scratch arrays.
entry fail_in_row_0 (rows: i64) (width: i64) =
  #[sequential_inner]
  tabulate rows (\row ->
    let sums =
      loop sums = replicate width (f64.i64 row) for round < 2 + row % 3 do
        tabulate (length sums + 1) (\i -> sums[(i + round) % length sums] + 1)
    in sums[if row == 0 then -1 else row])

-- Functions that are not inlined, called in a parallel loop: one returns new memory, and one may
-- return its argument.
#[noinline]
def stirred (xs: []f64) (i: i64) : []f64 =
  if i % 2 == 1 then xs else loop ys = copy xs for j < length xs do ys with [j] = ys[j / 2] + 1

entry first_stirred (xs: []f64) (rows: i64) = #[sequential_inner] tabulate rows (\i -> (stirred xs i)[0])

entry ones (n: i64) = replicate n 1f64

-- Frees its temporary array, so that the context is left with a spare block.
entry scratch (n: i64) = (scan (+) 0 (iota n))[n / 2]

-- Through a module, the compiler does not check for division by zero.
module divisions (T: integral) = {
  def all (a: T.t) (b: T.t) = T.([a / b, a % b, a // b, a %% b])

  -- The compiler hoists these out of the loop, in their `_safe` form.
  def hoisted (a: T.t) (b: T.t) (xs: []T.t) =
    loop xs for _i < length xs do map (\x -> T.(x + a / b + a % b + a // b + a %% b)) xs
}

module i8s = divisions i8
module i16s = divisions i16
module i32s = divisions i32
module i64s = divisions i64
module u8s = divisions u8
module u16s = divisions u16
module u32s = divisions u32
module u64s = divisions u64
entry divide_i8 a b xs = (i8s.all a b, i8s.hoisted a b xs)
entry divide_i16 a b xs = (i16s.all a b, i16s.hoisted a b xs)
entry divide_i32 a b xs = (i32s.all a b, i32s.hoisted a b xs)
entry divide_i64 a b xs = (i64s.all a b, i64s.hoisted a b xs)
entry divide_u8 a b xs = (u8s.all a b, u8s.hoisted a b xs)
entry divide_u16 a b xs = (u16s.all a b, u16s.hoisted a b xs)
entry divide_u32 a b xs = (u32s.all a b, u32s.hoisted a b xs)
entry divide_u64 a b xs = (u64s.all a b, u64s.hoisted a b xs)
entry divide_each (xs: []i32) = map (\x -> i32.(100 / x)) xs

entry same (xs: []f64) = xs
entry poke (xs: *[]f64) = xs with [0] = 42

type~ boxed = {xs: []f64}
entry unbox (box: boxed) = box.xs

type~ maybe = #some ([]f64) | #none
entry some (n: i64) : maybe = #some (replicate n 1)

-- A parallel task each round, and no allocation after the first.
entry rounds (count: i64) =
  let xs = tabulate 10000 f64.i64
  in loop total = 0 for _i < count do f64.sum (map (\x -> f64.sin (x + total)) xs)
