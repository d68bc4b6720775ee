-- | Short integer keys that order as the values do, except that near values may share one.

import "../numbers"
import "../parts"
import "radix"

-- | How many values are inspected to choose the range of the keys. More would cost a short sample
-- as much as its sort.
local def probes = 15i64

-- | The keys reach this many times the spread each way: five deviations, for normal data.
local def reach = 5f64

-- | The third least of `value 0` to `value (probes - 1)`, found without a branch.
local
def third_least (value: i64 -> f64) : f64 =
  let order a b = (if a < b then a else b, if a > b then a else b)
  let (_, _, third) =
    loop (first, second, third) = (f64.inf, f64.inf, f64.inf) for i < probes do
      let (first, x) = order first (value i)
      let (second, x) = order second x
      in (first, second, (order third x).0)
  in third

-- | A centre, and a distance from it within which most values lie. Outliers do not move them.
local
def centre_and_spread [n] (xs: [n]f64) : (f64, f64) =
  let half_of i = let x = xs[(2 * i + 1) * n // (2 * probes)] in if is_finite x then x / 2 else 0
  let halves = in_order probes half_of
  let (low, high) = (third_least (\i -> halves[i]), -(third_least (\i -> -halves[i])))
  in (low + high, high - low)

-- | A straight line from values to keys. The `centre` gets the key `half`, of twice as many.
type line = {centre: f64, slope: f64, half: f64}

-- | The line that spreads keys of `bits` bits over most of `xs`, which is not empty.
def line_for [n] (bits: u32) (xs: [n]f64) : line =
  let (centre, spread) = centre_and_spread xs
  let half = f64.u32 (1 << (bits - 1))
  -- A slope of 0 or infinity would make NaN of some values.
  in {centre, slope = f64.max 1e-300 (f64.min 1e300 (half / reach / spread)), half}

-- | The tails get the first and the last key, and NaN the last.
#[inline]
def linear_key ({centre, slope, half}: line) (x: f64) : u32 =
  let y = (x - centre) * slope
  let y = if y < half - 1 then y else half - 1
  let y = if y > -half then y else -half
  -- Adding 2 ** 52 leaves the rounded integer in the low bits, and vectorises.
  in u32.u64 (f64.to_bits (y + (2 ** 52 + half)))

-- | An integer that orders as the value does, with -0.0 equal to 0.0.
def ordered_bits (x: f64) : u64 =
  let bits = i64.u64 (f64.to_bits x)
  let sign = bits >> 63
  in u64.i64 (((bits & i64.highest) ^ sign) - sign) ^ (1 << 63)

-- | The leading bits in which some values differ: those from `shift` up, above the `least` value.
type window = {least: u64, shift: u64}

-- | The window of `bits` bits for `value 0` to `value (n - 1)`.
def bit_window (bits: u32) (n: i64) (value: i64 -> f64) : window =
  let (least, most) =
    loop (least, most) = (u64.highest, 0) for i < n do
      (u64.min least (ordered_bits (value i)), u64.max most (ordered_bits (value i)))
  in {least, shift = u64.u32 (u32.max (bit_length (most - least)) bits - bits)}

-- | A key cut from the value's own bits. A window's least and largest values get different ones.
def bitwise_key ({least, shift}: window) (x: f64) : u32 =
  u32.u64 ((ordered_bits x - least) >> shift)
