#include "analysis/base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct text text_in(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (struct text){.data = buffer, .capacity = size, .fixed = true};
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

size_t text_make_room(struct text *text, size_t wanted)
{
    size_t needed = text->length + wanted + 1;
    if (needed > text->capacity && !text->fixed) {
        size_t capacity = needed + needed / 2 + 256;
        char *data = realloc(text->data, capacity);
        if (data) {
            text->data = data;
            text->capacity = capacity;
        }
    }
    if (needed <= text->capacity)
        return wanted;
    text->cut = true;
    return text->capacity ? text->capacity - text->length - 1 : 0;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    length = text_make_room(text, length);
    if (!text->data)
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

/* Most texts fit the room that is there already, and are then formatted only once. */
void text_addf(struct text *text, const char *format, ...)
{
    size_t room = text->data ? text->capacity - text->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int wanted = vsnprintf(room ? text->data + text->length : NULL, room, format, arguments);
    va_end(arguments);
    size_t length = wanted < 0 ? 0 : text_make_room(text, (size_t)wanted);
    if (!text->data)
        return;
    if (length >= room) {
        va_start(arguments, format);
        (void)vsnprintf(text->data + text->length, length + 1, format, arguments);
        va_end(arguments);
    }
    text->length += length;
    text->data[text->length] = '\0';
}

struct word word_decimal(double value, int places)
{
    uint64_t scale = 1;
    for (int i = 0; i < places; i++)
        scale *= 10;
    double scaled = value * (double)scale + 0.5;
    uint64_t digits = scaled >= 1e19 ? UINT64_MAX : scaled > 0 ? (uint64_t)scaled : 0;
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%" PRIu64, digits / scale);
    if (places)
        text_addf(&text, ".%0*" PRIu64, places, digits % scale);
    return word;
}

static struct word in_units(double value, double step, const char *const units[4])
{
    int unit = 0;
    for (; unit < 3 && value >= step; unit++)
        value /= step;
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%s %s", word_decimal(value, unit && value < 100).s, units[unit]);
    return word;
}

struct word word_duration(uint64_t ns)
{
    return in_units((double)ns, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

struct word word_bytes(uint64_t bytes)
{
    if (bytes == 1)
        return word_count(1, "byte", "bytes");
    return in_units((double)bytes, 1024, (const char *const[]){"bytes", "KiB", "MiB", "GiB"});
}

struct word word_count(uint64_t count, const char *one, const char *many)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%" PRIu64 " %s", count, count == 1 ? one : many);
    return word;
}

int percent(uint64_t part, uint64_t whole)
{
    return whole ? (int)(100.0 * (double)part / (double)whole + 0.5) : 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}
