#include "analysis/core/rules.h"

#include "analysis/core/spelling.h"

static const struct rule_info rules[RULE_COUNT] = {
#define RULE(id, name, check, meaning, why, fix) {name, meaning, why, fix},
#include "analysis/core/rules.def"
#undef RULE
};

const struct rule_info *rule_info(enum rule rule)
{
    return &rules[rule];
}

enum rule rule_named(const char *name, size_t length)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && !spelled_as(name, length, rules[rule].name))
        rule++;
    return rule;
}

const char *rule_nearest(const char *name, size_t length)
{
    struct nearest nearest = {.typed = name, .length = length};
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        nearest_offer(&nearest, rules[rule].name);
    return nearest.best;
}

const char *severity_name(enum severity severity)
{
    static const char *const names[] = {"none", "note", "warning", "error"};
    return names[severity];
}

struct wording verdict_start(struct verdict *verdict, enum rule rule, enum severity severity)
{
    verdict->rule = rule;
    verdict->severity = severity;
    verdict->concern = CONCERN_TUNING;
    verdict->loss = 0;
    return (struct wording){TEXT_IN(verdict->facts), TEXT_IN(verdict->cost), TEXT_IN(verdict->fix),
                            verdict};
}
