-- The distance between the two closest rows of a matrix, as a check for duplicated samples.

def distance [d] (a: [d]f64) (b: [d]f64) : f64 =
  f64.sqrt (f64.sum (map2 (\x y -> (x - y) * (x - y)) a b))

-- Each row looks at the rows before it.
entry earlier [n] [d] (rows: [n][d]f64) : f64 =
  let nearest i =
    loop best = f64.inf for j < i do f64.min best (distance rows[i] rows[j])
  in f64.minimum (tabulate n nearest)

-- Each row looks at the next half of the rows, going round. That also reaches every pair.
entry around [n] [d] (rows: [n][d]f64) : f64 =
  let nearest i =
    loop best = f64.inf for k < n / 2 do
      let j = if i + k + 1 < n then i + k + 1 else i + k + 1 - n
      in f64.min best (distance rows[i] rows[j])
  in f64.minimum (tabulate n nearest)
