#pragma once

#include "table/formats/columnar_module.h"

namespace gnntrain {

std::unique_ptr<ParquetEncoder> make_parquet_encoder();

}  // namespace gnntrain
