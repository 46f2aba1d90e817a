/* A string under construction. It never overflows: what does not fit is dropped, and `cut` is set.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* All zero is an empty text that grows on the heap; release it with text_free. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool fixed;
    bool cut;
};

struct text text_in(char *buffer, size_t size);
#define TEXT_IN(array) text_in(array, sizeof(array))

void text_free(struct text *text);
/* Returns how many of `wanted` bytes now fit between its end and the terminator. */
size_t text_make_room(struct text *text, size_t wanted);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
/* Never give it a floating-point conversion: the host's locale would choose the decimal mark. */
void text_addf(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Short strings by value, so that they can be arguments of text_addf. */
struct word {
    char s[48];
};

struct word word_decimal(double value, int places);
struct word word_duration(uint64_t ns);
struct word word_bytes(uint64_t bytes);
/* "1 launch", "2 launches". */
struct word word_count(uint64_t count, const char *one, const char *many);
int percent(uint64_t part, uint64_t whole);

static inline int rounded_percent(double share)
{
    return (int)(share * 100 + 0.5);
}

const char *base_name(const char *path);
bool starts_with(const char *string, const char *prefix);
