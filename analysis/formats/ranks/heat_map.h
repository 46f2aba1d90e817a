/* The page's part about communication: its words, and a row of cells for each group of like ranks.
 */
#pragma once

#include "analysis/merge/value.h"

/* `page` is a shortened copy of `report`. It loses what only this needs. */
void page_add_ranks(json_t *page, const json_t *report);
