/* All rules, and what the user has set for them. */
#pragma once

#include "analysis/rules/rule.h"

enum {
#define RULE(id) RULE_NUMBER_##id,
#define OFFLINE_RULE(id, name) RULE(id)
#include "analysis/rules/list.def"
#undef RULE
#undef OFFLINE_RULE
    RULE_COUNT,
};

/* It ends with NULL. */
extern const struct rule *const rules[RULE_COUNT + 1];
// NOLINTBEGIN(bugprone-macro-parentheses): `rule` is a name that is being declared
#define FOR_EACH_RULE(rule) \
    for (const struct rule *const *rule##_at = rules, *rule; (rule = *rule##_at); rule##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* All zero is the defaults. */
struct rule_options {
    bool disabled[RULE_COUNT];
    const struct thresholds *thresholds;
};

size_t rule_number(const struct rule *rule);
/* Ignores case, and takes '_' for '-'. NULL if there is none. */
const struct rule *rule_named(const char *name, size_t length);
/* NULL if no rule is close. */
const char *rule_nearest(const char *name, size_t length);
/* The shared thresholds, and then each rule's; NULL past the last. */
const struct threshold *threshold_at(size_t index);

/* Asks one of a rule's checks, if it has that one and is on. True if it wrote `finding`. */
#define RULE_FINDS(options, rule, name, about, finding)                                       \
    (check_of(rule, AT_##name) && !(options)->disabled[rule_number(rule)] &&                  \
     ((finding)->severity = check_of(rule, AT_##name)                                         \
                                ->name(about, (struct wording[]){finding_start(               \
                                                  finding, rule, (options)->thresholds)})) != \
         SEVERITY_NONE)
