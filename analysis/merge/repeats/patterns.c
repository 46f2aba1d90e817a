#include "analysis/merge/repeats/patterns.h"

#include <inttypes.h>

#include "analysis/merge/parse.h"

enum {
    /* A date in nanoseconds has this many, and any such number fits 64 bits. */
    MOST_DIGITS = 19,
};

/* The numbers that the merge does not combine as fields.def says. */
static const struct {
    const char *name;
    enum slot_kind kind;
} special[] = {{"gain_ns", SLOT_GAIN},
               {"gain_share", SLOT_SPOKEN},
               {"gpu_share", SLOT_UNUSED},
               {"device", SLOT_UNUSED}};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* NULL unless there is a count in the plainest form that JSON has. */
static const char *read_count(const char *at, uint64_t *count)
{
    const char *start = at;
    uint64_t value = 0;
    for (; is_digit(*at) && at - start < MOST_DIGITS; at++)
        value = value * 10 + (uint64_t)(*at - '0');
    *count = value;
    return at == start || (*start == '0' && at - start > 1) || value > INT64_MAX ? NULL : at;
}

/* Likewise for a short decimal, whose characters are kept as they are. */
static const char *read_figure(const char *start, uint64_t *characters)
{
    const char *at = read_count(start, characters);
    if (at && *at == '.' && is_digit(at[1]))
        at += 1 + strspn(at + 1, "0123456789");
    if (!at || (size_t)(at - start) > sizeof(*characters))
        return NULL;
    *characters = 0;
    memcpy(characters, start, (size_t)(at - start));
    return at;
}

static const char *read_slot(const struct slot *slot, const char *at, uint64_t *number)
{
    return slot->kind >= SLOT_SPOKEN ? read_figure(at, number) : read_count(at, number);
}

/* A number that has no slot, for want of room or for its form, has to be the same in all rows. */
static void add_slot(struct pattern *pattern, const char *at, struct slot slot)
{
    const char *end = read_slot(&slot, at, &(uint64_t){0});
    if (!end || pattern->slot_count == MOST_SLOTS)
        return;
    slot.from = (uint32_t)(at - pattern->text);
    slot.to = (uint32_t)(end - pattern->text);
    pattern->slots[pattern->slot_count++] = slot;
}

static void add_number(struct pattern *pattern, const char *at, const struct field *field)
{
    static const enum slot_kind kinds[] = {
        [SUM] = SLOT_SUM, [LEAST] = SLOT_LEAST, [MOST] = SLOT_MOST};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (strcmp(field->name, special[i].name) == 0)
            add_slot(pattern, at, (struct slot){special[i].kind});
    bool is_time = !strcmp(field->name, NAME(gpu_ns)) || !strcmp(field->name, NAME(graph_gpu_ns));
    if (field->type <= COUNT_OR_NULL && field->combination >= SUM && field->combination <= MOST)
        add_slot(pattern, at, (struct slot){kinds[field->combination], is_time});
}

/* A finding's cost may give a time that its own process has measured. */
static void add_words(struct pattern *pattern, const char *opening)
{
    const char *end = after_string(opening);
    for (const char *at = opening; at < end; at++)
        if (*at == ' ')
            add_slot(pattern, at + 1, (struct slot){SLOT_SPOKEN});
}

/* `key` has its quotes. NULL for a field of a later version. */
static const struct field *field_named(const struct field *field, const char *key, size_t length)
{
    while (field->name &&
           (strlen(field->name) != length - 2 || memcmp(key + 1, field->name, length - 2) != 0))
        field++;
    return field->name ? field : NULL;
}

/* The numbers that may differ are the row's own, and those of a kernel's configurations. */
void pattern_make(struct pattern *pattern, const char *text, size_t length,
                  const struct field *fields)
{
    enum {
        OWN = 1,
        IN_A_LIST = 3
    };
    *pattern = (struct pattern){text, length};
    int depth = 0;
    const struct field *member = NULL;
    for (const char *at = text, *next; at < text + length; at = next) {
        next = *at == '"' ? after_string(at) : at + 1;
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at != '"' || *next != ':')
            continue;
        const struct field *field = NULL;
        if (depth == OWN)
            field = member = field_named(fields, at, (size_t)(next - at));
        else if (depth == IN_A_LIST && member && member->inner == configuration_fields)
            field = field_named(configuration_fields, at, (size_t)(next - at));
        if (field && next[1] == '"' && strcmp(field->name, NAME(cost)) == 0)
            add_words(pattern, next + 1);
        else if (field)
            add_number(pattern, next + 1, field);
    }
}

const char *pattern_match(const struct pattern *pattern, const char *at, const char *end,
                          uint64_t *numbers)
{
    size_t from = 0;
    for (size_t i = 0; at; i++) {
        size_t length = (i < pattern->slot_count ? pattern->slots[i].from : pattern->length) - from;
        if (length > (size_t)(end - at) || memcmp(at, pattern->text + from, length) != 0)
            return NULL;
        if (i == pattern->slot_count)
            return at + length;
        at = read_slot(&pattern->slots[i], at + length, &numbers[i]);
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
        text_add_bytes(&text, pattern->text + from, slot->from - from);
        if (slot->kind >= SLOT_SPOKEN)
            text_addf(&text, "%.*s", (int)sizeof(*numbers), (const char *)&numbers[i]);
        else
            text_addf(&text, "%" PRIu64, numbers[i]);
        from = slot->to;
    }
    text_add_bytes(&text, pattern->text + from, pattern->length - from);
    json_t *row = json_loads(or_exit(text.cut ? NULL : text.data), 0, NULL);
    text_free(&text);
    return or_exit(row);
}
