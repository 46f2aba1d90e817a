#include "analysis/report/fields.h"

#define WHOLE "\"type\": \"integer\", \"minimum\": 0"
#define WHOLE_OR_NULL "\"type\": [\"integer\", \"null\"], \"minimum\": 0"
#define ARRAY_OF(items) "\"type\": \"array\", \"items\": {" items "}"

const struct type_info types[] = {
    [COUNT] = {"a count", WHOLE},
    [COUNT_OR_NULL] = {"a count", WHOLE_OR_NULL},
    [SMALL] = {"a count of at most a billion", WHOLE},
    [SMALL_OR_NULL] = {"a count of at most a billion", WHOLE_OR_NULL},
    [FORMAT_NUMBER] = {"a count", "\"const\": 1"},
    [INTEGER] = {"an integer", "\"type\": \"integer\""},
    [REAL] = {"a number", "\"type\": \"number\", \"minimum\": 0"},
    [FRACTION] = {"a number", "\"type\": \"number\", \"minimum\": 0, \"maximum\": 1"},
    [SHARE] = {"a number", "\"type\": [\"number\", \"null\"], \"minimum\": 0, \"maximum\": 1"},
    [STRING] = {"a string", "\"type\": \"string\""},
    [STRING_OR_NULL] = {"a string", "\"type\": [\"string\", \"null\"]"},
    [LIMITER] = {"a string", "\"enum\": [\"warps\", \"blocks\", \"registers\", \"shared-memory\", "
                             "\"threads\", \"unknown\"]"},
    [STREAM_KIND] = {"a string", "\"enum\": [\"legacy\", \"per-thread\", \"blocking\", "
                                 "\"non-blocking\", \"unknown\", \"other\"]"},
    [SEVERITY] = {"error, warning or note", "\"enum\": [\"error\", \"warning\", \"note\"]"},
    [BOOLEAN] = {"true or false", "\"type\": \"boolean\""},
    [DIM] = {"three counts", ARRAY_OF(WHOLE) ", \"minItems\": 3, \"maxItems\": 3"},
    [COUNTS] = {"an array of counts", ARRAY_OF(WHOLE)},
    [CONNECTIONS] = {"an array of counts below 256", ARRAY_OF(WHOLE)},
    [RANGES] = {"an array of [first, last]",
                ARRAY_OF(ARRAY_OF(WHOLE) ", \"minItems\": 2, \"maxItems\": 2")},
    [STRINGS] = {"an array", ARRAY_OF("\"type\": \"string\"")},
    [OBJECT] = {"an object", "\"$ref\": "},
    [ROWS] = {"an array", "\"type\": \"array\", \"items\": {\"$ref\": "},
    [NAMED] = {"an object", "\"type\": \"object\", \"additionalProperties\": {\"$ref\": "},
};

// clang-format off
#define BEGIN(object, ...) const struct field object##_fields[] = {
#define MEMBER(name, type, combination, flags, inner_name, inner, writing, description) \
    {#name, type, combination, flags, inner_name, inner, description},
#define END {NULL}};
// clang-format on
#include "analysis/report/fields.def"
