/* What the text and the page say of a job's communication. */
#pragma once

#include "analysis/formats/time_phrases.h"

/* Empty if no rank was seen to communicate. */
struct phrase phrase_communication(const json_t *report);
/* The report's collectives, with those of like communicators added up, and the longest first. */
json_t *joined_collectives(const json_t *report);
/* For one of those. */
struct phrase phrase_collective(const json_t *row);
