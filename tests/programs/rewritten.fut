-- Programs that older compilers get wrong, rewritten as each refusal advises.

entry root (a: f64) =
  (loop (x, old) = (a, 0) while f64.abs (x - old) > 1e-12 do ((x + a / x) / 2, opaque x)).0

entry last_two (xs: []i32) =
  (loop (old, xs) = (xs ++ [0], xs)
   while length xs != length old do (xs, if length xs > 2 then tail xs else xs)).1

entry scattered [n] (xs: *[n]i32) (ys: [n]i32) = scatter xs (reverse (iota n)) ys

entry forwards [n] (xs: *[n]i32) (ys: [n]i32) = xs with [:] = reverse ys

entry gradient [n] (taps: [n]f64) (signal: [n]f64) =
  vjp (\xs -> f64.sum (map2 (*) (tabulate n (\i -> xs[n - 1 - i])) signal)) taps 1

entry board (bits: []i32) (b: i32) =
  loop x = 0u64 for bit in bits do (x & !(1 << u64.i32 bit)) | (u64.i32 b << u64.i32 bit)

entry permuted [n] (is: [n]i64) (xs: [n]i64) =
  let ok = and (scatter (replicate n false) is (replicate n true))
  let ys = scatter (#[scratch] copy xs) is xs
  in assert ok ys

type score = #score i8

entry unpacked (q: i8) = match (#score q : score) case #score v -> v

-- These are right as they stand, on every compiler.

entry gcd (a: i32) (b: i32) = (loop (a, b) while b != 0 do (b, a % b)).0

entry fibonacci (most: i32) = loop (x, old) = (1, 0i32) while x < most do (x + old, x)

entry every_other [n] (xs: *[n]i32) (ys: []i32) = xs with [::2] = ys

entry low_bit (x: u32) = u32.set_bit 31 x 1

def describe ({unit, size}: {size: i32, unit: #mm | #cm}) (scale: #one i32) : #long | #short =
  match (unit, scale) case (#cm, #one s) -> if size * s > 9 then #long else #short case _ -> #short

entry is_long (size: i32) = describe {size, unit = #cm} (#one 2) == #long -- let (#one x) = y

-- Rounding is Futhark's own.

entry difference (x: f64) (y: f64) = (x * x - y * y, f64.fma x x (-(y * y)), f64.mad x x (-(y * y)))

entry powers (xs: []f64) = (map (8 **) xs, map (** 2) xs)

-- Sizes that overflow.

entry grid (n: i64) (m: i64) = tabulate_2d n m (\i j -> f64.i64 (i + j))

entry flat_grid (n: i64) (m: i64) = flatten (replicate n (replicate m 1f64))

entry twice (n: i64) = iota n ++ iota n

entry rows_inside (sizes: []i64) =
  map (\n -> (loop xs = replicate n 0i64 for i < 2 do xs with [i] = xs[i + 1] + i)[1]) sizes
