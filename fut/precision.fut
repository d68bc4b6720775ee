-- | What differs between float64 and float32. Every other module is written once over this.

import "lanes"
import "tile"

module type precision = {
  include float

  -- | 64 bytes of values: a cache line, and two AVX2 registers.
  module lanes: lanes with scalar = t

  -- | See `tile`. It is instantiated here, once, because every copy adds seconds to the build.
  val accumulate [n] [q] : (i64 -> i64 -> t) -> i64 -> i64 -> [q]t -> i64 -> i64 -> *[n]t -> *[n]t
  val strip_product [p] [q] : i64 -> i64 -> [p]t -> layout -> i64 -> i64 -> [q]t -> i64 -> *[]t

  -- | The error that the eigensolver may leave in a unit vector.
  val tolerance : f64

  -- | The least sum of squares that has lost no digit to underflow.
  val least_square : f64
}

module double : precision with t = f64 = {
  module lanes = twice (four_lanes f64)
  open tile f64 lanes
  open f64
  def tolerance = 1e-10f64
  def least_square = 1e-270f64
}

module single : precision with t = f32 = {
  module lanes = twice (twice (four_lanes f32))
  open tile f32 lanes
  open f32
  def tolerance = 2e-5f64
  def least_square = 1e-24f64
}
