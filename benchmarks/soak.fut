type~ tally = #empty | #counts ([]i64)

entry tally (bins: i64) (keys: []i64) : tally =
  if null keys then #empty else #counts (hist (+) 0 bins keys (map (const 1) keys))

entry total (t: tally) = match t case #empty -> 0 case #counts counts -> i64.sum counts

entry shares (whole: i64) (parts: []i64) = {parts, shares = map (\part -> whole / part) parts}

entry cleared (xs: *[]i64) = xs with [0] = 0

entry bump (t: *tally) (bin: i64) : *tally =
  match t case #empty -> #empty case #counts counts -> #counts (counts with [bin] = 2)
