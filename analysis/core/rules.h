/* The rules, and what one of them says about one thing. */
#pragma once

#include "analysis/core/text.h"

enum rule {
#define RULE(id, ...) RULE_##id,
#include "analysis/core/rules.def"
#undef RULE
    RULE_COUNT,
};

/* Bit `rule` is set for each rule in the set. */
typedef uint32_t rule_set;
_Static_assert(RULE_COUNT <= 32, "rule_set needs more bits");

struct rule_info {
    const char *name;
    const char *meaning;
    const char *why;
    const char *fix;
};

enum severity {
    SEVERITY_NONE, /* the rule does not apply */
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* What a launch rule objects to, which decides what evidence makes it a warning. */
enum concern {
    CONCERN_TUNING,   /* matters if the kernel holds a share of the GPU's time */
    CONCERN_SHAPE,    /* plainly bad, timed or not */
    CONCERN_IDLE_GPU, /* matters only if the kernel is known to be long */
    CONCERN_SERIAL,   /* a note, unless the kernel is known to be long */
};

struct verdict {
    enum rule rule;
    enum severity severity;
    enum concern concern;
    double loss; /* the share of a kernel's time that it may cost, 0..1 */
    char facts[400];
    char cost[240];
    char fix[320];
};

/* A verdict, with its three texts open for writing. */
struct wording {
    struct text facts, cost, fix;
    struct verdict *verdict;
};

const struct rule_info *rule_info(enum rule rule);
/* Ignores case, and takes '_' for '-'. RULE_COUNT if there is none. */
enum rule rule_named(const char *name, size_t length);
/* NULL if no rule is close. */
const char *rule_nearest(const char *name, size_t length);
const char *severity_name(enum severity severity);
struct wording verdict_start(struct verdict *verdict, enum rule rule, enum severity severity);
