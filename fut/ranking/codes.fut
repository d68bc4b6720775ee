-- | Ranks in 16 bits a value, or 32 when a sample has more than 32,768 features.
--
-- Equal values fill the sorted positions a to b of their sample, and their code stands for a + b.
-- Even sums, which include every untied value, get the codes under d, so that a table indexed by
-- code is mostly read in its first half and stays in the cache.

-- | A flat matrix of codes, in one of these two arrays. The other is empty.
type~ codes = {narrow: []u16, wide: []u32}

-- | How many codes there are for `d` features.
def code_count (d: i64) = 2 * d

def needs_wide_codes (d: i64) = code_count d > 1 << 16

def are_wide (codes: codes) = !(null codes.wide)

def missing_code (d: i64) = code_count d - 1

def code_of_sum (d: i64) (sum: i64) = (sum >> 1) + (sum & 1) * d

def sum_of_code (d: i64) (code: i64) = if code < d then 2 * code else 2 * (code - d) + 1

#[inline]
def code_at (codes: codes) (i: i64) : i64 =
  if are_wide codes then i64.u32 codes.wide[i] else i64.u16 codes.narrow[i]
