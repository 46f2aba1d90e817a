/*
 * The fields of a report that the command line relies on: what each must be, and how two rows
 * combine. Fields that are not listed are kept from the first row, unchecked.
 */
#pragma once

#include "analysis/fleet/value.h"

enum type {
    COUNT,
    SMALL, /* a count that the occupancy calculator can take */
    INTEGER,
    REAL,
    STRING,
    SEVERITY,
    BOOLEAN,
    DIM,
    CONNECTIONS,
    RANGES,
    OBJECT, /* of `inner` */
    ROWS,   /* an array of such objects */
    NAMED,  /* an object of such objects */
};

enum combination {
    FIRST,
    KEY,
    SUM,
    LEAST,
    MOST,
    ALL,
    ANY,
    UNION,
};

struct field {
    const char *name;
    enum type type;
    enum combination combination;
    const struct field *inner;
    bool required;
};

extern const struct field report_fields[], kernel_fields[], configuration_fields[],
    finding_fields[], stream_fields[], hold_fields[], gap_fields[], device_fields[],
    suppression_fields[];

/* On failure `why` gains, say, "kernels[3].launches is not a count". */
bool fields_check(json_t *object, const struct field *fields, struct text *why);
/* Adds the fields that make two rows the same row. The result may hold NULs. */
void fields_add_key(struct text *key, const json_t *row, const struct field *fields);
void fields_combine(json_t *into, json_t *from, const struct field *fields);
