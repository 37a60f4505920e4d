// The page from top to bottom. A section with nothing to show is empty.
#pragma once

#include <cstddef>

#include "report/html/markup.h"
#include "report/html/parts.h"

namespace gnntrain::html {

Html overview_section(Runs runs);
Html verdict_section(Runs runs);
Html differences_section(Runs runs);
Html stages_section(Runs runs);
Html ops_section(Runs runs);
Html timeline_section(Runs runs);
Html curves_section(Runs runs);
Html scores_section(Runs runs);
Html baselines_section(Runs runs);
Html errors_section(Runs runs);
Html explanation_section(Runs runs);
Html config_section(Runs runs);

Html style_sheet(std::size_t runs);

}  // namespace gnntrain::html
