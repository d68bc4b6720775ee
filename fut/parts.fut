-- | How work is cut up.
--
-- The multicore compiler makes a task of every `map` and `tabulate`, whatever its size or
-- attributes, and compiles one that contains another twice. So `in_parallel` marks the loops that
-- are meant to be tasks, and `in_order`, `each` and `fold` are plain loops.
--
-- The number of parts depends on sizes alone, and partial sums are added in the order of their
-- parts. There is no `reduce`, whose order the scheduler would choose, so results have the same
-- bits on any number of threads.

-- | Two parts for each of 32 cores. More would only add partial sums.
def most_parts = 64i64

def ceil_div (a: i64) (b: i64) = (a + b - 1) // b

def round_up (a: i64) (multiple: i64) = ceil_div a multiple * multiple

-- | How many parts `work` is worth, if a part must have at least `least` of it.
def parts_for (work: i64) (least: i64) = i64.max 1 (i64.min most_parts (work // least))

-- | The length of piece `p`, when `total` is cut into pieces of `size`. Past the end it is 0.
def piece (total: i64) (size: i64) (p: i64) = i64.max 0 (i64.min size (total - p * size))

-- | Rows or columns `first` to `first + count - 1`.
type range = {first: i64, count: i64}

def whole_range (count: i64) : range = {first = 0, count}

-- | Piece `p`, when a range is cut into pieces of `size`.
def subrange (all: range) (size: i64) (p: i64) : range =
  {first = all.first + p * size, count = piece all.count size p}

-- | Run `f` for each of `n` parts, as one task.
def in_parallel 'a (n: i64) (f: i64 -> a) : *[n]a = tabulate n f

-- | `tabulate` on one thread: inside a part, or for arrays too small to be worth waking a thread.
def in_order 'a (n: i64) (f: i64 -> a) : *[n]a =
  -- The attribute keeps the array's shape and drops its computation.
  loop out = #[scratch] tabulate n f for i < n do out with [i] = f i

-- | `map` on one thread.
def each 'a 'b [n] (f: a -> b) (xs: [n]a) : *[n]b = in_order n (\i -> f xs[i])

-- | `flatten`, for an array that will be indexed: the compiler would divide each index by `m`.
def flat 'a [n] [m] (rows: [n][m]a) : [n * m]a = opaque (flatten rows)

-- | Combine `f 0` to `f (n - 1)` from the left.
def fold 'a (op: a -> a -> a) (start: a) (n: i64) (f: i64 -> a) : a =
  loop total = start for i < n do op total (f i)

-- | The sum of `f 0` to `f (n - 1)`. Adding runs of terms first keeps a long sum's digits.
def long_sum (n: i64) (f: i64 -> f64) : f64 =
  let run = 64
  in fold (+) 0 (ceil_div n run) (\r -> fold (+) 0 (piece n run r) (\i -> f (r * run + i)))

-- | An array whose elements will be written before they are read.
def buffer 'a (n: i64) (like: a) : *[n]a = #[scratch] replicate n like

module sums (R: real) = {
  -- | A stretch of sums that stays in the first-level cache while the parts stream past.
  local def stretch = 512i64

  -- | The sum of the rows, first to last.
  #[noinline]
  def add_rows [n] [m] (rows: [n][m]R.t) : [m]R.t =
    let add p =
      -- `piece` keeps the columns under m.
      #[unsafe]
      loop sums = replicate stretch (R.i64 0) for i < n do
        loop sums for j < piece m stretch p do
          sums with [j] = copy (sums[j] R.+ rows[i, p * stretch + j])
    in take m (flatten (in_parallel (ceil_div m stretch) add))
}
