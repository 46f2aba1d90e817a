#include "analysis/merge/value.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "analysis/base/escape.h"
#include "analysis/base/json.h"
#include "analysis/report/fields.h"
#include "analysis/report/write.h"

/*
 * Each report is thousands of small blocks, freed together and wanted again for the next: too many
 * for malloc's own cache. So they wait here, by size. They are still malloc's, and free takes them.
 */
enum {
    SIZE_STEP = 16,
    SIZE_KINDS = 20,
};

static _Thread_local void *spare_blocks[SIZE_KINDS];

/* The odd half step is what glibc rounds to. */
static void *allocate(size_t size)
{
    size_t kind = (size + SIZE_STEP / 2 - 1) / SIZE_STEP;
    if (kind >= SIZE_KINDS)
        return or_exit(malloc(size));
    kind += !kind;
    void **block = spare_blocks[kind];
    if (!block)
        return or_exit(malloc(kind * SIZE_STEP + SIZE_STEP / 2));
    spare_blocks[kind] = *block;
    return block;
}

static void release(void *block)
{
    size_t kind = (malloc_usable_size(block) - SIZE_STEP / 2) / SIZE_STEP;
    if (kind >= SIZE_KINDS) {
        free(block);
        return;
    }
    *(void **)block = spare_blocks[kind];
    spare_blocks[kind] = block;
}

void values_start(void)
{
    json_set_alloc_funcs(allocate, release);
}

void values_trim(void)
{
    for (size_t kind = 0; kind < SIZE_KINDS; kind++) {
        for (void **block; (block = spare_blocks[kind]); free(block))
            spare_blocks[kind] = *block;
    }
}

bool member_known(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

const char *member_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

int64_t member_int(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

uint64_t member_count(const json_t *object, const char *key)
{
    int64_t value = member_int(object, key);
    return value < 0 ? 0 : (uint64_t)value;
}

double member_real(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

double member_fraction(const json_t *object, const char *key)
{
    double value = member_real(object, key);
    if (value < 0)
        return 0;
    return value < 1 ? value : 1;
}

struct dim member_dim(const json_t *object, const char *key)
{
    const json_t *dim = json_object_get(object, key);
    return (struct dim){(uint32_t)json_integer_value(json_array_get(dim, 0)),
                        (uint32_t)json_integer_value(json_array_get(dim, 1)),
                        (uint32_t)json_integer_value(json_array_get(dim, 2))};
}

json_t *member_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

enum severity severity_named(const char *name)
{
    enum severity severity = SEVERITY_ERROR;
    while (severity > SEVERITY_NONE && strcasecmp(name, severity_name(severity)) != 0)
        severity--;
    return severity;
}

enum severity member_severity(const json_t *finding)
{
    return severity_named(member_string(finding, NAME(severity)));
}

json_t *value_string(const char *bytes)
{
    json_t *string = json_string(bytes ? bytes : "");
    if (string)
        return string;
    struct text safe = {0};
    escape_terminal(&safe, bytes);
    string = json_string(or_exit(safe.data));
    text_free(&safe);
    return string;
}

void set_string(json_t *object, const char *key, const char *bytes)
{
    json_object_set_new(object, key, value_string(bytes));
}

void set_int(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void add_count(json_t *object, const char *key, uint64_t more)
{
    json_t *value = json_object_get(object, key);
    json_int_t sum;
    if (__builtin_add_overflow(json_integer_value(value), more, &sum))
        sum = INT64_MAX;
    if (json_integer_set(value, sum) != 0)
        set_int(object, key, sum);
}

struct sorted {
    json_t *value;
    size_t index;
    int (*order)(const json_t *a, const json_t *b);
};

static int in_order(const void *first, const void *second)
{
    const struct sorted *a = first;
    const struct sorted *b = second;
    int order = a->order(a->value, b->value);
    return order ? order : ORDER(a->index, b->index);
}

void array_sort(json_t *array, int (*order)(const json_t *a, const json_t *b))
{
    size_t count = json_array_size(array);
    struct sorted *items = or_exit(calloc(count + 1, sizeof(*items)));
    for (size_t i = 0; i < count; i++)
        items[i] = (struct sorted){json_incref(json_array_get(array, i)), i, order};
    qsort(items, count, sizeof(*items), in_order);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i].value);
    free(items);
}

static int add_piece(const char *bytes, size_t length, void *out)
{
    text_add_bytes(out, bytes, length);
    return 0;
}

void value_write(struct text *out, const json_t *value)
{
    json_dump_callback(value, add_piece, out,
                       JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
}

const struct rule *member_rule(const json_t *finding)
{
    const char *name = member_string(finding, NAME(rule));
    return rule_named(name, strlen(name));
}

bool is_disabled_in(const json_t *report, const struct rule *rule)
{
    const json_t *names = json_object_get(report, NAME(disabled));
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && rule_named(name, strlen(name)) == rule)
            return true;
    }
    return false;
}

json_t *row_of_finding(const struct finding *finding)
{
    struct text text = {0};
    json_open_object(&text, NULL);
    json_add_finding(&text, finding);
    json_close_object(&text);
    json_t *row = or_exit(json_loads(or_exit(text.data), 0, NULL));
    text_free(&text);
    return row;
}

const char *call_of_finding(const json_t *finding)
{
    const struct rule *rule = member_rule(finding);
    return rule && rule->names_no_call
               ? ""
               : member_string(json_object_get(finding, NAME(site)), NAME(call));
}

bool rests_on_timing(const json_t *finding)
{
    const struct rule *rule = member_rule(finding);
    return rule && (check_of(rule, AT_window) || rule->rests_on_timing);
}

json_t *values_sorted(json_t *object, int (*order)(const json_t *a, const json_t *b))
{
    json_t *rows = json_array();
    const char *key;
    json_t *row;
    json_object_foreach (object, key, row)
        json_array_append(rows, row);
    array_sort(rows, order);
    return rows;
}

struct word key_of_count(const json_t *object, const char *key)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    text_addf(&text, "%" PRIu64, member_count(object, key));
    return word;
}
