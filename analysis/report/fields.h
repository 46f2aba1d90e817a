/* The rows of fields.def as tables: what each field of a report must be, and how two rows combine.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    REPORT_FORMAT = 1,
    /* Of a stack's id: what a double holds exactly, as in JavaScript. */
    ID_BITS = 53,
};

/* The reader takes null for any field that is not NEEDED. The schema allows it only where it is
 * written. */
enum type {
    COUNT,
    COUNT_OR_NULL, /* a negative value is written as null */
    SMALL,         /* a count that the occupancy calculator can take */
    SMALL_OR_NULL,
    FORMAT_NUMBER,
    INTEGER,
    REAL,
    FRACTION,
    SHARE, /* a fraction, or null */
    STRING,
    STRING_OR_NULL,
    LIMITER,
    STREAM_KIND,
    SEVERITY,
    BOOLEAN,
    DIM,
    COUNTS,
    CONNECTIONS,
    RANGES,
    STRINGS,
    OBJECT, /* of `inner` */
    ROWS,   /* an array of such objects */
    NAMED,  /* an object of such objects */
};

enum combination {
    FIRST,  /* the first row's value stands */
    BY_KEY, /* for a list: rows with equal keys become one */
    KEY,
    SUM,
    LEAST,
    MOST,
    ALL,
    ANY,
    UNION,
};

enum {
    ALWAYS = 1,     /* every report has it */
    NEEDED = 3,     /* and the reader refuses one without */
    NOT_LOGGED = 4, /* the summary of a JSON log leaves it out */
    UNCHECKED = 8,  /* its rows are too many to check, and a bad one does no harm */
};

struct field {
    const char *name;
    enum type type;
    enum combination combination;
    int flags;
    const char *inner_name;
    const struct field *inner;
    const char *description;
};

struct type_info {
    const char *words;  /* for a complaint */
    const char *schema; /* members of JSON Schema */
};
extern const struct type_info types[];

/* Each object has a table, such as kernel_fields, which ends with a NULL name. */
#define BEGIN(object, ...) extern const struct field object##_fields[];
#define MEMBER(name, ...) typedef char field_named_##name;
#define END
#include "analysis/report/fields.def"
#undef BEGIN
#undef MEMBER
#undef END

/* A field's name as a string, which compiles only while fields.def has such a field. */
#define NAME(name) (&#name[sizeof(field_named_##name) - 1])

/* Endings that follow a report's whole name: of a file that is still being written, and of the
 * empty one that a process leaves while it cannot save all that it knows. */
#define UNFINISHED_FILE ".part"
#define UNSAVED_MARK ".unsaved"
/* The start of the name of a run's folder of notices, and the ending of each file in that. */
#define NOTICE_FOLDER ".warplint-run-"
#define NOTICE_FILE ".notice"
