-- | Short vectors as nested pairs of scalars.
--
-- Futhark keeps arrays in memory but tuples in variables, which the C compiler then packs into
-- SIMD registers. `load` and `store` must be inlined: a call would copy a loop's whole array.

module type lanes = {
  type scalar
  type vector
  val width : i64

  -- | The vector whose lane `l` is `f l`.
  val build : (i64 -> scalar) -> *vector

  -- | Combine two vectors lane by lane.
  val combine : (scalar -> scalar -> scalar) -> vector -> vector -> *vector

  -- | Combine a vector's lanes, by halves.
  val across : (scalar -> scalar -> scalar) -> vector -> scalar

  -- | `x * y + z`, lane by lane.
  val add_products : vector -> vector -> vector -> *vector

  -- | Read the lanes from consecutive places, from the given one.
  val load [n] : [n]scalar -> i64 -> *vector

  -- | Write the lanes to consecutive places, from the given one.
  val store [n] : *[n]scalar -> i64 -> vector -> *[n]scalar
}

module four_lanes (R: real) : lanes with scalar = R.t = {
  type scalar = R.t
  type vector = (R.t, R.t, R.t, R.t)
  def width = 4i64
  def build (f: i64 -> scalar) : *vector = copy (f 0, f 1, f 2, f 3)

  #[inline]
  def load [n] (xs: [n]scalar) (at: i64) : *vector = build (\l -> xs[at + l])

  def combine (f: scalar -> scalar -> scalar) (x: vector) (y: vector) : *vector =
    copy (f x.0 y.0, f x.1 y.1, f x.2 y.2, f x.3 y.3)

  def across (f: scalar -> scalar -> scalar) (x: vector) = f (f x.0 x.2) (f x.1 x.3)

  def add_products (x: vector) (y: vector) (z: vector) : *vector =
    copy (R.mad x.0 y.0 z.0, R.mad x.1 y.1 z.1, R.mad x.2 y.2 z.2, R.mad x.3 y.3 z.3)

  #[inline]
  def store [n] (xs: *[n]scalar) (at: i64) (x: vector) : *[n]scalar =
    xs with [at] = x.0 with [at + 1] = x.1 with [at + 2] = x.2 with [at + 3] = x.3
}

module twice (Half: lanes) : lanes with scalar = Half.scalar = {
  type scalar = Half.scalar
  type vector = (Half.vector, Half.vector)
  def width = 2 * Half.width
  def build f : *vector = (Half.build f, Half.build (\l -> f (Half.width + l)))

  #[inline]
  def load [n] (xs: [n]scalar) (at: i64) : *vector = build (\l -> xs[at + l])

  def combine f (x: vector) (y: vector) : *vector =
    (Half.combine f x.0 y.0, Half.combine f x.1 y.1)

  def across f (x: vector) = Half.across f (Half.combine f x.0 x.1)

  def add_products (x: vector) (y: vector) (z: vector) : *vector =
    (Half.add_products x.0 y.0 z.0, Half.add_products x.1 y.1 z.1)

  #[inline]
  def store [n] (xs: *[n]scalar) (at: i64) (x: vector) : *[n]scalar =
    Half.store (Half.store xs at x.0) (at + Half.width) x.1
}

-- | A cache line of float64.
module Eight = twice (four_lanes f64)
