#include "analysis/merge/repeats/patterns.h"

#include <inttypes.h>

#include "analysis/merge/parse.h"

enum {
    SAFE_DIGITS = 18,
    MILLION = 1000000,
    HASHED_BYTES = 384,
};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_named(const char *key, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(key, name, length) == 0;
}

/* False for a number that has to be the same in all rows. */
static bool describe_slot(struct slot *slot, const char *key, size_t length, const struct field *field)
{
    while (field->name && !is_named(key, length, field->name))
        field++;
    const char *name = field->name ? field->name : "";
    slot->is_kernel_time = !strcmp(name, NAME(gpu_ns)) || !strcmp(name, NAME(graph_gpu_ns));
    if (!strcmp(name, NAME(gain_ns)))
        slot->kind = SLOT_GAIN;
    else if (!strcmp(name, NAME(gain_share)))
        slot->kind = SLOT_SPOKEN;
    else if (!strcmp(name, NAME(gpu_share)) || !strcmp(name, NAME(device)))
        slot->kind = SLOT_UNUSED;
    else if (field->type <= COUNT_OR_NULL && field->combination >= SUM && field->combination <= MOST)
        slot->kind = field->combination == SUM ? SLOT_SUM : field->combination == LEAST ? SLOT_LEAST : SLOT_MOST;
    else
        return false;
    return true;
}

/* The numbers that may differ are the row's own, and those of a kernel's configurations. */
bool pattern_make(struct pattern *pattern, const char *text, size_t length, const struct field *fields)
{
    *pattern = (struct pattern){text, length};
    int depth = 0;
    bool is_in_configurations = false;
    for (const char *at = text, *next; at < text + length; at = next) {
        next = *at == '"' ? after_string(at) : at + 1;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at != '"' || *next != ':')
            continue;
        size_t key_length = (size_t)(next - at - 2);
        if (depth == 1)
            is_in_configurations = fields == kernel_fields && is_named(at + 1, key_length, NAME(configurations));
        struct slot slot = {(size_t)(next + 1 - text)};
        slot.to = slot.from + strcspn(next + 1, ",}");
        if (!is_digit(next[1]) || !(depth == 1 || (depth == 3 && is_in_configurations)) ||
            !describe_slot(&slot, at + 1, key_length, depth == 1 ? fields : configuration_fields))
            continue;
        if (pattern->slot_count == MOST_SLOTS)
            return false;
        pattern->slots[pattern->slot_count++] = slot;
    }
    return true;
}

/* NULL unless there is a number in the plainest form that JSON has. */
static const char *read_count(const char *at, uint64_t *count)
{
    const char *start = at;
    for (*count = 0; is_digit(*at) && at - start < SAFE_DIGITS; at++)
        *count = *count * 10 + (uint64_t)(*at - '0');
    return at == start || (*start == '0' && at - start > 1) ? NULL : at;
}

static const char *read_fraction(const char *at, uint64_t *millionths)
{
    if (!(at = read_count(at, millionths)) || *millionths > 1)
        return NULL;
    *millionths *= MILLION;
    if (*at != '.' || !is_digit(at[1]))
        return at;
    for (uint64_t unit = MILLION / 10; is_digit(*++at); unit /= 10) {
        if (!unit)
            return NULL;
        *millionths += unit * (uint64_t)(*at - '0');
    }
    return at;
}

static const char *read_slot(const struct pattern *pattern, const struct slot *slot, const char *at, uint64_t *number)
{
    bool is_fraction = slot->kind == SLOT_SPOKEN ||
                       (slot->kind == SLOT_UNUSED && pattern->text[slot->from + 1] == '.');
    return is_fraction ? read_fraction(at, number) : read_count(at, number);
}

const char *pattern_match(const struct pattern *pattern, const char *at, const char *end, uint64_t *numbers)
{
    size_t from = 0;
    for (size_t i = 0; at; i++) {
        size_t length = (i < pattern->slot_count ? pattern->slots[i].from : pattern->length) - from;
        if (length > (size_t)(end - at) || memcmp(at, pattern->text + from, length) != 0)
            return NULL;
        if (i == pattern->slot_count)
            return at + length;
        at = read_slot(pattern, &pattern->slots[i], at + length, &numbers[i]);
        from = pattern->slots[i].to;
    }
    return NULL;
}

void pattern_combine(const struct pattern *pattern, uint64_t *sums, const uint64_t *numbers)
{
    bool speaks = false;
    for (size_t i = 0; i < pattern->slot_count; i++)
        speaks |= pattern->slots[i].kind == SLOT_GAIN && numbers[i] > sums[i];
    for (size_t i = 0; i < pattern->slot_count; i++) {
        enum slot_kind kind = pattern->slots[i].kind;
        if (kind == SLOT_SUM)
            sums[i] = shorter(sums[i] + numbers[i], INT64_MAX);
        else if (kind == SLOT_LEAST || kind == SLOT_MOST)
            sums[i] = (kind == SLOT_LEAST ? shorter : longer)(sums[i], numbers[i]);
        else if (speaks)
            sums[i] = numbers[i];
    }
}

json_t *pattern_row(const struct pattern *pattern, const uint64_t *numbers)
{
    struct text text = {0};
    size_t from = 0;
    for (size_t i = 0; i < pattern->slot_count; i++) {
        const struct slot *slot = &pattern->slots[i];
        if (slot->kind == SLOT_UNUSED)
            continue;
        text_add_bytes(&text, pattern->text + from, slot->from - from);
        if (slot->kind == SLOT_SPOKEN)
            text_addf(&text, "%" PRIu64 ".%06" PRIu64, numbers[i] / MILLION, numbers[i] % MILLION);
        else
            text_addf(&text, "%" PRIu64, numbers[i]);
        from = slot->to;
    }
    text_add_bytes(&text, pattern->text + from, pattern->length - from);
    json_t *row = or_exit(json_loads(or_exit(text.cut ? NULL : text.data), 0, NULL));
    text_free(&text);
    return row;
}

uint64_t pattern_hash(const char *at)
{
    uint64_t hash = 0;
    for (size_t count = 0; *at && *at != '}' && count < HASHED_BYTES; at++) {
        if (is_digit(*at) || *at == '.')
            continue;
        hash = hash * 33 + (unsigned char)*at;
        count++;
    }
    return hash_spread(hash) >> 32;
}
