-- | Heat spreading round a ring.
entry diffuse [n] (steps: i64) (temperatures: [n]f64) : [n]f64 =
  loop ts = temperatures for _step < steps do
    map3 (\left t right -> (left + 2 * t + right) / 4) (rotate (-1) ts) ts (rotate 1 ts)
