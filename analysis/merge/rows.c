#include "analysis/merge/rows.h"

#include <string.h>

static bool is_count(const json_t *value)
{
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool is_counts(const json_t *array, size_t least, size_t most, json_int_t largest)
{
    size_t size = json_array_size(array);
    bool fine = json_is_array(array) && size >= least && size <= most;
    for (size_t i = 0; fine && i < size; i++)
        fine = is_count(json_array_get(array, i)) &&
               json_integer_value(json_array_get(array, i)) <= largest;
    return fine;
}

static bool is_ranges(const json_t *array)
{
    bool fine = json_is_array(array);
    for (size_t i = 0; fine && i < json_array_size(array); i++)
        fine = is_counts(json_array_get(array, i), 2, 2, UINT32_MAX);
    return fine;
}

static bool has_type(const json_t *value, enum type type)
{
    switch (type) {
    case COUNT:
    case COUNT_OR_NULL:
    case FORMAT_NUMBER:
        return is_count(value);
    case SMALL:
    case SMALL_OR_NULL:
        return is_count(value) && json_integer_value(value) <= 1000000000;
    case INTEGER:
        return json_is_integer(value);
    case REAL:
    case FRACTION:
    case SHARE:
        return json_is_number(value);

    case SEVERITY:
        return json_is_string(value) && severity_named(json_string_value(value));
    case BOOLEAN:
        return json_is_boolean(value);
    case DIM:
        return is_counts(value, 3, 3, UINT32_MAX);
    case COUNTS:
        return is_counts(value, 0, SIZE_MAX, INT64_MAX);
    case CONNECTIONS:
        return is_counts(value, 0, 256, 255);
    case RANGES:
        return is_ranges(value);
    case ROWS:
    case STRINGS:
        return json_is_array(value);
    case OBJECT:
    case NAMED:
        return json_is_object(value);
    default:
        return json_is_string(value);
    }
}

/* The path to a fault is known only on the way back out, and must cost nothing on the way in. */
static bool fails_in(struct text *why, const char *name, const char *index)
{
    char inner[256];
    struct text copy = TEXT_IN(inner);
    text_add(&copy, why->data);
    why->length = 0;
    text_addf(why, "%s%s%s%s%s%s", name, *index ? "[" : "", index, *index ? "]" : "",
              *inner == ' ' ? "" : ".", inner);
    return false;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the tables of fields
static bool check_inner(json_t *value, const struct field *field, struct text *why)
{
    size_t i;
    const char *name;
    json_t *row;
    if (field->type == OBJECT)
        return fields_check(value, field->inner, why) || fails_in(why, field->name, "");
    json_array_foreach (value, i, row)
        if (!fields_check(row, field->inner, why))
            return fails_in(why, field->name, word_decimal((double)i, 0).s);
    json_object_foreach (value, name, row)
        if (!fields_check(row, field->inner, why))
            return fails_in(why, field->name, name);
    return true;
}

bool fields_check(json_t *object, const struct field *fields, struct text *why)
{
    if (!json_is_object(object)) {
        text_add(why, " is not an object");
        return false;
    }
    for (const struct field *field = fields; field->name; field++) {
        json_t *value = json_object_get(object, field->name);
        if ((field->flags & NEEDED) != NEEDED && (!value || json_is_null(value)))
            continue;
        if (!has_type(value, field->type)) {
            text_addf(why, "%s is %s%s", field->name, value ? "not " : "missing",
                      value ? types[field->type].words : "");
            return false;
        }
        if (field->inner && !(field->flags & UNCHECKED) && !check_inner(value, field, why))
            return false;
    }
    return true;
}

static void unite(json_t *into, const json_t *from)
{
    size_t i;
    json_t *value;
    json_array_foreach (from, i, value) {
        size_t at = 0;
        while (at < json_array_size(into) &&
               json_integer_value(json_array_get(into, at)) < json_integer_value(value))
            at++;
        if (!json_equal(json_array_get(into, at), value))
            json_array_insert_new(into, at, json_copy(value));
    }
}

static void combine_named(json_t *into, json_t *from, const struct field *fields)
{
    const char *name;
    json_t *row;
    json_object_foreach (from, name, row) {
        if (!json_object_get(into, name))
            json_object_set_new(into, name, json_object());
        fields_combine(json_object_get(into, name), row, fields);
    }
}

static bool replaces(const json_t *value, const json_t *kept, enum combination combination)
{
    if (!kept || json_is_null(kept))
        return true;
    int order = ORDER(json_number_value(value), json_number_value(kept));
    return (combination == LEAST && order < 0) || (combination == MOST && order > 0) ||
           (combination == ALL && json_is_false(value)) ||
           (combination == ANY && json_is_true(value));
}

void fields_combine(json_t *into, json_t *from, const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++) {
        json_t *value = field->combination > KEY ? json_object_get(from, field->name) : NULL;
        if (!value || json_is_null(value))
            continue;
        json_t *kept = json_object_get(into, field->name);
        if (replaces(value, kept, field->combination))
            json_object_set_new(into, field->name, json_deep_copy(value));
        else if (field->type == NAMED)
            combine_named(kept, value, field->inner);
        else if (field->combination == SUM)
            add_count(into, field->name, (uint64_t)json_integer_value(value));
        else if (field->combination == UNION)
            unite(kept, value);
    }
}
// NOLINTEND(misc-no-recursion)

void fields_add_key(struct text *key, const json_t *row, const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++) {
        if (field->combination != KEY)
            continue;
        if (field->type == STRING || field->type == STREAM_KIND) {
            const char *string = member_string(row, field->name);
            text_add_bytes(key, string, strlen(string) + 1);
        } else if (field->type == DIM) {
            struct dim dim = member_dim(row, field->name);
            text_add_bytes(key, (const char *)&dim, sizeof(dim));
        } else {
            const json_t *value = json_object_get(row, field->name);
            int64_t number = json_is_integer(value) ? json_integer_value(value)
                                                    : INT64_MIN + json_is_true(value);
            text_add_bytes(key, (const char *)&number, sizeof(number));
        }
    }
}
