-- Programs whose time by line is known, and programs that our runtime should make faster.

def once (steps: i64) (x: f64) = loop x for _i < steps do f64.sqrt (x + 2)
def thrice (steps: i64) (x: f64) = loop x for _i < 3 * steps do f64.sqrt (x + 3)
def serially (steps: i64) (x: f64) = loop x for _i < steps do f64.sqrt (x + 4)
def in_libm (steps: i64) (x: f64) = loop x for _i < steps do f64.cos (x + 1)

-- Lines 3, 4 and 5 cost 1 : 3 : 1. The first two are fused into one task.
entry shares (n: i64) (steps: i64) =
  let start = serially (n * steps) 0
  in f64.maximum (tabulate n (\i -> start + f64.i64 i |> once steps |> thrice steps))

-- The task is on line 14, and nearly all of its time on line 6.
entry fused (n: i64) (steps: i64) = i64.sum (tabulate n (\i -> i64.f64 (9 * in_libm steps (f64.i64 i))))

-- Each step is a task of some 15 microseconds.
entry ripples (steps: i64) (n: i64) =
  let heights = loop heights = tabulate n f32.i64 for _step < steps do
                  tabulate n (\i -> f32.sqrt (heights[i] + heights[(i + 1) % n]))
  in heights[0]

-- Clamped indices, which keep a C compiler from ruling out that `field` overlaps the result.
entry blur (steps: i64) (n: i64) =
  let field =
    loop field = tabulate_2d n n (\i j -> f32.i64 (i * j % 7)) for _step < steps do
      tabulate_2d n n (\i j ->
        #[unsafe]
        let (left, right) = (field[i, i64.max 0 (j - 1)], field[i, i64.min (n - 1) (j + 1)])
        in f32.sqrt (left / (1 + right) + right / (1 + left) + 1 / (1 + field[i, j])))
  in field[n / 2, n / 2]

-- Lines 35 and 36 call line 3, at costs of 1 : 9.
entry callers (n: i64) (steps: i64) =
  tabulate n (\i ->
    let light = once (steps + i % 2) (f64.i64 i)
    in once (9 * steps + i % 2) light)
