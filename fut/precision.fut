-- | What differs between float64 and float32. Every other module is written once over this.

import "linalg/lanes"
import "linalg/products"

module type precision = {
  include float

  -- | 64 bytes of values: a cache line, an AVX-512 register, or two of AVX2.
  module lanes: lanes with scalar = t

  -- | Applied here, once, because each application of a module compiles its functions again.
  module products: products with t = t

  -- | The error that the eigensolver may leave in a unit vector.
  val tolerance : f64

  -- | The least sum of squares that has lost no digit to underflow.
  val least_square : f64
}

module double : precision with t = f64 = {
  module lanes = Eight
  module products = products f64 lanes
  open f64

  -- A tenth of the 1e-9 within which results agree with R's.
  def tolerance = 1e-10f64

  -- With room to spare: the least normal number over `epsilon ** 2` is 5e-277.
  def least_square = 1e-270f64
}

module single : precision with t = f32 = {
  module lanes = twice (twice (four_lanes f32))
  module products = products f32 lanes
  open f32

  -- About what rounding the products to float32 leaves in any case.
  def tolerance = 2e-5f64

  -- The least normal number over `epsilon ** 2`.
  def least_square = 1e-24f64
}
