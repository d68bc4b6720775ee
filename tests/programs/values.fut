-- Every kind of value that can cross the C API.

entry scalars (a: i8) (b: i16) (c: i32) (d: i64) (e: u8) (f: u16) (g: u32) (h: u64)
              (i: f16) (j: f32) (k: f64) (l: bool) =
  (a, b, c, d, e, f, g, h, i, j, k, l)

entry reverse_i8 (xs: []i8) = reverse xs
entry reverse_i16 (xs: []i16) = reverse xs
entry reverse_i32 (xs: []i32) = reverse xs
entry reverse_i64 (xs: []i64) = reverse xs
entry reverse_u8 (xs: []u8) = reverse xs
entry reverse_u16 (xs: []u16) = reverse xs
entry reverse_u32 (xs: []u32) = reverse xs
entry reverse_u64 (xs: []u64) = reverse xs
entry reverse_f16 (xs: []f16) = reverse xs
entry reverse_f32 (xs: []f32) = reverse xs
entry reverse_f64 (xs: []f64) = reverse xs
entry reverse_bool (xs: []bool) = reverse xs

entry halve (x: f16) (xs: []f16) = (x / 2, map (/ 2) xs)
entry negate3 (xs: [][][]i32) = map (map (map i32.neg)) xs
entry add (a: i32) (b: i32) = a + b
entry dot [n] (xs: [n]f64) (ys: [n]f64) = f64.sum (map2 (*) xs ys)
entry single (x: f32) = x
entry same (xs: []f64) = xs
entry twice (n: i64) = let xs = iota n in (xs, xs)
entry poke (xs: *[]f64) = xs with [0] = 42
entry nothing () = ()

def squares = tabulate 1000 (\i -> i * i)
entry table = squares

-- Names that are no Python attribute.
entry f' (x: i32) = x + 1
entry close (x: i32) = x + 2

type~ series = {name: []u8, values: []f64, scale: f32}
entry rescale (s: series) : series = s with scale = s.scale * 2
entry swap (p: (i32, (f16, []bool))) = (p.1, p.0)
entry poke_first (p: *([]i32, []i32)) = p.0 with [0] = 42

type eleven = (i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8)
entry tenth (t: eleven) : (eleven, i8) = (t, t.10)

type point = {x: f32, y: i32}
entry shift (ps: []point) : []point = map (\(p: point) -> p with y = p.y + 1) ps
entry pairs (ps: [][](i32, bool)) = (map (map (.0)) ps, map (map (.1)) ps)

type shape [n] = #circle f32 | #polygon ([n]f64) | #none
entry polygon [n] (sides: [n]f64) : shape [n] = #polygon sides
entry circle (r: f32) : shape [3] = #circle r
entry girth [n] (s: shape [n]) : f64 =
  match s
  case #circle r -> f64.f32 r * 6
  case #polygon sides -> f64.sum sides
  case #none -> 0
entry triangle_girth (s: shape [3]) = girth s
entry flatten_first [n] (s: *shape [n]) : [n]f64 =
  match s
  case #polygon sides -> sides with [0] = 0
  case _ -> replicate n 0

-- Unnamed, so the manifest spells the result's type and the parameter's differently.
entry evens (n: i64) : [](#odd | #even i64) =
  tabulate n (\i -> if i % 2 == 0 then #even i else #odd)
entry sum_evens (xs: [](#odd | #even i64)) =
  i64.sum (map (\x -> match x case #even i -> i case #odd -> 0) xs)
