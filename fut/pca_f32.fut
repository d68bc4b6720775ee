-- | The entry points of `pca.fut` for float32, as a program that is built only when it is needed.

import "../pca"
import "precision"

local module Jobs = jobs single

entry transposed_f32 x = Jobs.transposed x
entry reaching_f32 x least = Jobs.reaching least x
entry fit_f32 x kept k options design = Jobs.fit x kept k options design
entry normalize_f32 x kept target options design = Jobs.normalize x kept target options design
entry project_f32 x kept model batch options measured =
  Jobs.project x kept model batch options measured
entry census_f32 x = Jobs.census x
entry reconstruct_f32 scores basis = Jobs.reconstruct scores basis
