-- Work that is reached by several ways. The tests find a line by the comment at its end.

import "lib/helpers/helpers"

def churn (steps: i64) (x: f64) =
  loop x for _i < steps do 3.7 * x * (1 - x) -- churn

def start (i: i64) = 1 / f64.i64 (i + 2)

entry inlined (n: i64) (steps: i64) =
  tabulate n (\i ->
    let a = churn (steps + i % 2) (start i) -- inlined light
    in churn (9 * steps + i % 2) a) -- inlined heavy

#[noinline]
def wavy (steps: i64) (x: f64) =
  loop x for _i < steps do f64.sin (x + 1) -- wavy

#[noinline]
def relay (steps: i64) (x: f64) =
  2 * wavy steps x -- relay

entry apart (n: i64) (steps: i64) =
  tabulate n (\i ->
    let a = relay (steps + i % 2) (start i) -- apart light
    in relay (9 * steps + i % 2) a) -- apart heavy

#[noinline]
def everywhere (steps: i64) (xs: []f64) =
  map (churn steps) xs -- everywhere

entry launching (n: i64) (steps: i64) =
  let xs = everywhere steps (tabulate n start) -- launching light
  in everywhere (9 * steps) xs -- launching heavy

entry through (n: i64) (steps: i64) =
  applied (\x -> churn steps (1 / x)) (tabulate n f64.i64) -- through

entry held (n: i64) =
  let small = opaque (tabulate n (\i -> churn 3 (start i))) -- small
  let large = padded (4 * n) small[0] -- large
  let total = opaque (small[n - 1] + large[n])
  in tabulate (2 * n) (\i -> total + f64.i64 i) -- result

entry regrown (n: i64) (rounds: i64) =
  loop xs = [1f64] for i < rounds do
    tabulate (n + i) (\j -> xs[j % length xs] + 1) -- regrown
