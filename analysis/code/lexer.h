/* PTX as tokens. A word keeps its dots, so "ld.global.f32" and "%tid.x" are one token each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Bytes that belong to someone else, with no terminator. */
struct span {
    const char *at;
    size_t length;
};

struct lexer {
    struct span token; /* empty at the end */
    const char *end;
};

static inline struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static inline bool span_is(struct span span, const char *string)
{
    return span_equal(span, span_of(string));
}

static inline bool span_ends(struct span span, const char *end)
{
    size_t length = strlen(end);
    return span.length >= length && memcmp(span.at + span.length - length, end, length) == 0;
}

static inline bool span_starts(struct span span, const char *prefix)
{
    return span.length >= strlen(prefix) && memcmp(span.at, prefix, strlen(prefix)) == 0;
}

/* An integer in any of PTX's bases, or the bits of a float written as 0f… or 0d…. */
bool span_number(struct span span, uint64_t *number);
/* Takes what comes before the next dot, and the dot. */
struct span span_take_part(struct span *rest);

struct lexer lexer_of(struct span text);
/* Returns the current token, and moves to the next. */
struct span lexer_take(struct lexer *lexer);
/* The first character of the current token; 0 at the end. */
char lexer_peek(const struct lexer *lexer);
bool lexer_accept(struct lexer *lexer, char mark);
bool lexer_at_word(const struct lexer *lexer);
/* Takes a number from 0 to INT32_MAX. Anything else is left in place, and gives 0. */
int lexer_count(struct lexer *lexer);
void lexer_skip_line(struct lexer *lexer);
/* Moves past the next `mark`. Returns false if there is none. */
bool lexer_skip_past(struct lexer *lexer, char mark);
