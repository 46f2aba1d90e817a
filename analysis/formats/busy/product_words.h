/* The words for a row of a report's `products`. */
#pragma once

#include "analysis/formats/screen.h"
#include "analysis/merge/value.h"

/* "8192 x 50257 x 768 in bf16" */
struct short_name words_of_shape(const json_t *product);
/* "110 of 1070", in TFLOP/s; without the peak if that is not known. */
struct word words_of_rate(const json_t *product);
