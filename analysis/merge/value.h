/* Short ways into Jansson's trees. A missing or null member reads as empty, or as 0. */
#pragma once

#include <jansson.h>

#include "analysis/base/dim.h"
#include "analysis/base/memory.h"
#include "analysis/rules/list.h"

/* Makes Jansson's allocations exit as or_exit does, so that no tree is silently short. */
void values_start(void);
/* Gives back the memory that this thread keeps for reuse. */
void values_trim(void);

/* True if the member is there and not null. */
bool member_known(const json_t *object, const char *key);
const char *member_string(const json_t *object, const char *key);
int64_t member_int(const json_t *object, const char *key);
uint64_t member_count(const json_t *object, const char *key);
double member_real(const json_t *object, const char *key);
/* Held between 0 and 1. */
double member_fraction(const json_t *object, const char *key);
struct dim member_dim(const json_t *object, const char *key);
/* Adds an empty array if there is none. */
json_t *member_array(json_t *object, const char *key);
enum severity member_severity(const json_t *finding);
/* NULL for a rule of a later version. */
const struct rule *member_rule(const json_t *finding);
/* Such a finding is about a whole process. Its site is just the worst case that was seen. */
bool rests_on_timing(const json_t *finding);

/* By the list of WARPLINT_DISABLE that a process's own report has. */
bool is_disabled_in(const json_t *report, const struct rule *rule);
/* The row that the shim would have written. */
json_t *row_of_finding(const struct finding *finding);

/* The call at its site; empty if the finding is not about that. */
const char *call_of_finding(const json_t *finding);

/* For text from outside, such as a path: bytes that are not UTF-8 become \xNN. */
json_t *value_string(const char *bytes);
void set_string(json_t *object, const char *key, const char *bytes);
void set_int(json_t *object, const char *key, int64_t value);
/* Stops at the largest integer. */
void add_count(json_t *object, const char *key, uint64_t more);

/* SEVERITY_NONE if there is no such severity. */
enum severity severity_named(const char *name);
/* Stable. */
void array_sort(json_t *array, int (*order)(const json_t *a, const json_t *b));
/* An object's values, as a new array. */
json_t *values_sorted(json_t *object, int (*order)(const json_t *a, const json_t *b));
/* A count in decimal, as a key for an object. */
struct word key_of_count(const json_t *object, const char *key);
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* On one line, in ASCII, so that no terminal or page can take any of it for a command. */
void value_write(struct text *out, const json_t *value);
