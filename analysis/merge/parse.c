#include "analysis/merge/parse.h"

#include <stdlib.h>

#include "analysis/base/hash.h"

enum {
    MEMORY_BYTES = 8 << 20,
    BYTES_A_VALUE = 96,
    ROW_DEPTH = 2, /* of a kernel or a finding: the root is at 0 */
    SAFE_DIGITS = 18,
    LONG_BYTES = 48,
};

struct remembered {
    UT_hash_handle hh;
    json_t *value;
    size_t values;
    struct remembered *successor; /* the long one that last came after this one */
    char bytes[];
};

struct cursor {
    struct parser *parser;
    const char *start, *at, *end;
    size_t values;
    struct text *why;
    struct remembered *last_long;
    const char *list; /* the key of the root's member that is being read */
};

void parser_forget(struct parser *parser)
{
    struct remembered *one = parser->memory;
    HASH_CLEAR(hh, parser->memory);
    for (struct remembered *next; one; one = next) {
        next = one->hh.next;
        json_decref(one->value);
        free(one);
    }
    parser->memory_bytes = 0;
}

static json_t *reuse(struct cursor *cursor, struct remembered *one)
{
    if (one->hh.keylen >= LONG_BYTES) {
        if (cursor->last_long)
            cursor->last_long->successor = one;
        cursor->last_long = one;
    }
    cursor->at += one->hh.keylen;
    cursor->values += one->values;
    return json_incref(one->value);
}

static json_t *recall(struct cursor *cursor, size_t length)
{
    struct remembered *one;
    HASH_FIND(hh, cursor->parser->memory, cursor->at, (unsigned)length, one);
    return one ? reuse(cursor, one) : NULL;
}

/* A name is followed by its symbol, and that by its site, so most need no scan and no hash. */
static json_t *foresee(struct cursor *cursor)
{
    struct remembered *one = cursor->last_long ? cursor->last_long->successor : NULL;
    bool right = one && *cursor->at == *one->bytes && one->hh.keylen <= cursor->end - cursor->at &&
                 memcmp(cursor->at, one->bytes, one->hh.keylen) == 0;
    return right ? reuse(cursor, one) : NULL;
}

static void remember(struct parser *parser, const char *bytes, size_t length, json_t *value,
                     size_t values)
{
    if (parser->memory_bytes > MEMORY_BYTES)
        return;
    struct remembered *one = or_exit(malloc(sizeof(*one) + length));
    *one = (struct remembered){.value = json_incref(value), .values = values};
    memcpy(one->bytes, bytes, length);
    HASH_ADD_KEYPTR(hh, parser->memory, one->bytes, (unsigned)length, one);
    or_exit(one->hh.tbl);
    parser->memory_bytes += sizeof(*one) + 2 * length + (values + 1) * BYTES_A_VALUE;
}

static json_t *refuse(struct cursor *cursor, const char *cause)
{
    if (cursor->at >= cursor->end) {
        text_addf(cursor->why, "truncated: the JSON stops after %td bytes",
                  cursor->end - cursor->start);
        return NULL;
    }
    size_t line = 1;
    for (const char *at = cursor->start; at < cursor->at; at++)
        line += *at == '\n';
    text_addf(cursor->why, "not valid JSON at line %zu, byte %td: %s", line,
              cursor->at - cursor->start + 1, cause);
    return NULL;
}

static char peek(struct cursor *cursor)
{
    while (*cursor->at == ' ' || *cursor->at == '\n' || *cursor->at == '\t' || *cursor->at == '\r')
        cursor->at++;
    return *cursor->at;
}

static bool take(struct cursor *cursor, char wanted)
{
    bool there = peek(cursor) == wanted;
    cursor->at += there;
    return there;
}

const char *after_string(const char *opening)
{
    for (const char *quote = opening; (quote = strchr(quote + 1, '"'));) {
        const char *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return quote + 1;
    }
    return NULL;
}

/* 0 if the brackets never balance. Only a guess at the length: nothing is checked here. */
static size_t container_length(const char *opening)
{
    int depth = 0;
    for (const char *at = opening; at && *at && depth <= MAX_JSON_DEPTH;) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? after_string(at) : at + 1;
        if (depth == 0)
            return (size_t)(at - opening);
    }
    return 0;
}

static json_t *parse_scalar(struct cursor *cursor)
{
    const char *start = cursor->at;
    json_t *value = *start == '"' ? foresee(cursor) : NULL;
    if (value)
        return value;
    const char *end = *start == '"' ? after_string(start) : start + strcspn(start, ",]} \t\r\n");
    if (!end) {
        cursor->at += strlen(start);
        return refuse(cursor, "a NUL byte");
    }
    size_t length = (size_t)(end - start);
    value = recall(cursor, length);
    if (value)
        return value;
    json_error_t error;
    value = json_loadb(start, length, JSON_DECODE_ANY, &error);
    if (!value) {
        cursor->at = end == cursor->end && start > cursor->start ? end : start;
        return refuse(cursor, length ? error.text : "a value is missing");
    }
    remember(cursor->parser, start, length, value, 0);
    cursor->at = end;
    return value;
}

/* Counts differ from report to report, so there is no use in remembering them. */
static json_t *parse_count(struct cursor *cursor)
{
    const char *at = cursor->at;
    json_int_t count = 0;
    for (; *at >= '0' && *at <= '9' && at - cursor->at < SAFE_DIGITS; at++)
        count = count * 10 + (*at - '0');
    bool padded = *cursor->at == '0' && at - cursor->at > 1;
    if (padded || (*at != ',' && *at != '}' && *at != ']'))
        return parse_scalar(cursor);
    cursor->at = at;
    return json_integer(count);
}

/* Takes a short string of small letters and underscores, as every key of a report is. */
static bool take_word(struct cursor *cursor, char *word, size_t size)
{
    const char *at = cursor->at + 1;
    size_t length = 0;
    for (; length < size - 1 && at[length] >= '_' && at[length] <= 'z'; length++)
        word[length] = at[length];
    word[length] = '\0';
    if (at[length] != '"')
        return false;
    cursor->at = at + length + 1;
    return true;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than MAX_JSON_DEPTH
static json_t *parse_value(struct cursor *cursor, int depth);

/* A call site or a launch configuration is mostly the same in every report, as a whole. */
static json_t *parse_repeated(struct cursor *cursor, int depth)
{
    json_t *value = foresee(cursor);
    if (value)
        return value;
    const char *start = cursor->at;
    size_t before = cursor->values;
    size_t length = container_length(start);
    value = length ? recall(cursor, length) : NULL;
    if (!value && (value = parse_value(cursor, depth)) && length)
        remember(cursor->parser, start, length, value, cursor->values - before);
    return value;
}

/* An array of objects, such as a kernel's configurations, has counts in it and seldom repeats. */
static bool may_repeat(struct cursor *cursor, int depth)
{
    char first = peek(cursor);
    return depth > ROW_DEPTH && (first == '{' || (first == '[' && cursor->at[1] != '{'));
}

static bool skip_detail(struct cursor *cursor, const char *key)
{
    bool is_detail = cursor->parser->skips_details && peek(cursor) == '[' &&
                     strcmp(cursor->list, "time") == 0 &&
                     (!strcmp(key, "periods") || !strcmp(key, "windows") || !strcmp(key, "visits"));
    size_t length = is_detail ? container_length(cursor->at) : 0;
    cursor->at += length;
    return length;
}

static bool parse_rest_of_member(struct cursor *cursor, json_t *object, const char *key, int depth)
{
    if (!take(cursor, ':'))
        return refuse(cursor, "expected a colon");
    cursor->list = depth == 1 ? key : cursor->list;
    if (skip_detail(cursor, key))
        return json_object_set_new_nocheck(object, key, json_array()) == 0;
    json_t *value =
        may_repeat(cursor, depth) ? parse_repeated(cursor, depth) : parse_value(cursor, depth);
    /* A member that comes twice frees its first rows, of which the reader has been told. */
    if (depth == 1 && cursor->parser->rows && json_object_get(object, key)) {
        json_decref(value);
        return refuse(cursor, "a key comes twice");
    }
    return json_object_set_new_nocheck(object, key, value) == 0;
}

static bool parse_member(struct cursor *cursor, json_t *object, int depth)
{
    char word[32];
    if (peek(cursor) != '"')
        return refuse(cursor, "expected a key");
    if (take_word(cursor, word, sizeof(word)))
        return parse_rest_of_member(cursor, object, word, depth + 1);
    json_t *key = parse_scalar(cursor);
    bool parsed = key && parse_rest_of_member(cursor, object, json_string_value(key), depth + 1);
    json_decref(key);
    return parsed;
}

static bool parse_element(struct cursor *cursor, json_t *array, int depth)
{
    struct row_reader *rows =
        depth == ROW_DEPTH && cursor->list && peek(cursor) == '{' ? cursor->parser->rows : NULL;
    const char *start = cursor->at;
    const char *end = rows ? rows->take(rows, cursor->list, start, cursor->end) : NULL;
    if (end) {
        cursor->at = end;
        return true;
    }
    json_t *row = parse_value(cursor, depth);
    if (row && rows)
        rows->note(rows, cursor->list, row, start, (size_t)(cursor->at - start));
    return json_array_append_new(array, row) == 0;
}

static bool parse_items(struct cursor *cursor, json_t *container, char closing, int depth)
{
    if (take(cursor, closing))
        return true;
    do {
        if (closing == '}' ? !parse_member(cursor, container, depth)
                           : !parse_element(cursor, container, depth + 1))
            return false;
    } while (take(cursor, ','));
    return take(cursor, closing) || refuse(cursor, "expected a comma or a closing bracket");
}

static json_t *parse_value(struct cursor *cursor, int depth)
{
    if (depth > MAX_JSON_DEPTH) {
        text_addf(cursor->why, "nested deeper than the limit of %d levels", MAX_JSON_DEPTH);
        return NULL;
    }
    if (++cursor->values > MAX_JSON_VALUES) {
        text_addf(cursor->why, "more values than the limit of %d", MAX_JSON_VALUES);
        return NULL;
    }
    char first = peek(cursor);
    if (first != '{' && first != '[')
        return first >= '0' && first <= '9' ? parse_count(cursor) : parse_scalar(cursor);
    cursor->at++;
    json_t *container = first == '{' ? json_object() : json_array();
    if (parse_items(cursor, container, first == '{' ? '}' : ']', depth))
        return container;
    json_decref(container);
    return NULL;
}
// NOLINTEND(misc-no-recursion)

json_t *parser_parse(struct parser *parser, const char *bytes, size_t length, struct text *why)
{
    if (parser->memory_bytes > MEMORY_BYTES)
        parser_forget(parser);
    struct cursor cursor = {parser, bytes, bytes, bytes + length, 0, why};
    json_t *root = parse_value(&cursor, 0);
    peek(&cursor);
    if (!root || cursor.at == cursor.end)
        return root;
    json_decref(root);
    return refuse(&cursor, "there is more after the first value");
}
