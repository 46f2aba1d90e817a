/* Other people's text, made safe for each place that shows it. */
#pragma once

#include "analysis/base/text.h"

enum {
    NOT_UTF8 = 0x110000
};

/* Returns the length of the character at `at`; a bad byte has length 1 and the code NOT_UTF8. */
size_t utf8_decode(const char *at, uint32_t *code);
/* In quotes. A byte that is not UTF-8 becomes U+FFFD. */
void escape_json(struct text *out, const char *string);
/* Control characters, direction overrides and bytes that are not UTF-8 become \xNN. */
void escape_terminal(struct text *out, const char *string);
