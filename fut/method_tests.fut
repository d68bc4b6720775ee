import "matrix"
import "method"
import "precision"

module M = method double

-- The unity column is column 0 of the design, and meets the means in row 0 of the basis.
-- ==
-- entry: model
-- input { [[100.0, 50.0], [100.0, 52.0], [110.0, 50.0], [110.0, 52.0]] }
-- output { [[1.0, -5.0], [1.0, -5.0], [1.0, 5.0], [1.0, 5.0]] [105.0, 51.0] [33.33333] 34.66667 }
entry model [n] [d] (x: [n][d]f64) =
  let (model, _, _, _) = M.fit n d 1 d false (plain x)
  in (model.design, model.basis[0], model.explained, model.total)

-- ==
-- entry: scaled
-- input { [[1.0, 2.0], [2.0, 1.0], [4.0, 7.0]] } output { [1.8825, 0.1175] 0i64 }
-- input { [[1.0, 5.0], [2.0, 5.0], [4.0, 5.0]] } output { [1.0] 1i64 }
entry scaled [n] [d] (x: [n][d]f64) =
  let (model, _, _, constant) = M.fit n d 2 d true (plain x)
  in (model.explained, constant)
