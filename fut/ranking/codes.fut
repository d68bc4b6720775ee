-- | Ranks in 16 bits a value, or 32 when a sample has more than 32,768 features.
--
-- Equal values fill the sorted positions a to b of their sample, and their code stands for a + b.
-- Even sums, which include every untied value, get the codes under d, so that a table indexed by
-- code is mostly read in its first half and stays in the cache.

-- | A flat matrix of codes, as their low and high halves. `high` is empty unless they are wide.
type~ codes = {low: []u16, high: []u16}

-- | How many codes there are for `d` features.
def code_count (d: i64) = 2 * d

def needs_wide_codes (d: i64) = code_count d > 1 << 16

def are_wide (codes: codes) = !(null codes.high)

def missing_code (d: i64) = code_count d - 1

def code_of_sum (d: i64) (sum: i64) = (sum >> 1) + (sum & 1) * d

def sum_of_code (d: i64) (code: i64) = if code < d then 2 * code else 2 * (code - d) + 1

#[inline]
def wide_code_at (codes: codes) (i: i64) : i64 =
  i64.u16 codes.low[i] | (i64.u16 codes.high[i] << 16)

#[inline]
def code_at (codes: codes) (i: i64) : i64 =
  if are_wide codes then wide_code_at codes i else i64.u16 codes.low[i]
