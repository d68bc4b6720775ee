-- | Products with the centred data, which is never stored: each value is looked up and centred on
-- its way into the tile.
--
-- The data is seen as a matrix A of `long` rows and `short` columns: samples by features, or the
-- transpose if `wide`.

import "matrix"
import "parts"
import "precision"
import "products"

-- | `(x - centre) * weight`, or its transpose.
type centred 't [v] [l] [h] [d] =
  {x: matrix t [v] [l] [h], centre: [d]t, weight: [d]t, wide: bool}

def long 't [v] [l] [h] [d] (a: centred t [v] [l] [h] [d]) = if a.wide then d else a.x.samples

def short 't [v] [l] [h] [d] (a: centred t [v] [l] [h] [d]) = if a.wide then a.x.samples else d

module centred (P: precision) = {
  open products P

  -- | Features summed at a time for a band of samples: their strip stays in the second-level cache.
  local def features_a_sweep = 2048i64

  -- | Samples summed at a time for a band of features. Each is a stream of memory, and the
  -- processor prefetches only so many.
  local def samples_a_sweep = 20i64

  -- | Streams shorter than this end before their prefetching has paid.
  local def least_features = 600i64

  -- | One part of `(x - centre) * strip` or, `by_feature`, of `transpose (x - centre) * strip`.
  local
  #[noinline]
  def part [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (by_feature: bool) (strip: []P.t)
                           (room: i64) (band: range) (layer: range) : []P.t =
    -- `in_bands` keeps the band and the layer within x.
    #[unsafe]
    let sweeps (step: i64) (element: i64 -> i64 -> P.t) =
      loop sums = zeros (room * width) for s < ceil_div layer.count step do
        let first = layer.first + s * step
        in P.accumulate (\i j -> element (band.first + i) (first + j)) band.count
                        (piece layer.count step s) strip (first * width) 0 sums
    in reading a.x (\value ->
         let element i j = value i j P.- a.centre[j]
         in if by_feature then sweeps samples_a_sweep (flip element)
            else sweeps features_a_sweep element)

  local
  def weighted (weight: []P.t) (rows: i64) (strip: []P.t) : []P.t =
    flatten (in_parallel rows (\j -> tabulate width (\c -> weight[j] P.* strip[j * width + c])))

  -- | The first `n` samples and `u` features, or `by_feature` their transpose, times a strip.
  local
  #[noinline]
  def apply [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (by_feature: bool) (n: i64) (u: i64)
                            (strip: []P.t) : []P.t =
    if by_feature then weighted a.weight u (in_bands least_features u n (part a true strip))
    else in_bands row_unit n u (part a false (weighted a.weight u strip))

  -- | `transpose A * A * strip`, over the first `rows` rows of A.
  def gram_times [v] [l] [h] [d] [s] (a: centred P.t [v] [l] [h] [d]) (rows: i64)
                                     (strip: [s]P.t) : [s]P.t =
    let (n, u) = if a.wide then (a.x.samples, rows) else (rows, d)
    in sized s (apply a (!a.wide) n u (apply a a.wide n u strip))

  -- | `A * b`, where `b` has `k` columns, in strips, and A has `n` rows.
  #[noinline]
  def times [v] [l] [h] [d] (a: centred P.t [v] [l] [h] [d]) (n: i64) (k: i64) (b: []P.t)
            : [n][k]P.t =
    let (strips, size) = (ceil_div k width, short a * width)
    let product =
      flat (loop out = #[scratch] replicate strips (zeros (n * width)) for s < strips do
              let strip = b[s * size:(s + 1) * size]
              in out with [s] = sized (n * width) (apply a a.wide a.x.samples d strip))
    in in_parallel n (\i -> tabulate k (in_strips product n i))
}
