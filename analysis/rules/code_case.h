/* What a code rule looks at: a kernel's PTX, with one launch of it. Only the command line has that.
 */
#pragma once

#include "analysis/code/branches.h"
#include "analysis/code/memory/traffic.h"
#include "analysis/rules/rule.h"

/* For the pages of all code rules. */
#define CODE_RULE_FINDS                                                                           \
    "The finding comes from `warplint run`, `warplint report` and `warplint inspect --block`, "   \
    "and "                                                                                        \
    "never from the log of a running process. Where the kernel was timed, a warning also needs "  \
    "the "                                                                                        \
    "fix to gain the `gain` threshold (5%) of the time of all kernels. Compile with `-lineinfo` " \
    "to "                                                                                         \
    "get the line."
#define CODE_RULE_SKIPS                                                                           \
    "Kernels of libraries such as cuBLAS are skipped, and kernels without PTX are listed as not " \
    "checked."

/* Each finding owns its names, its file and its figures. */
typedef LIST_OF(struct finding) finding_list;

struct code_launch {
    struct dim block;
    struct dim grid; /* all 0 if it is not known, or varies */
    struct known_arguments arguments;
    const struct known_arguments *other_arguments; /* of a launch that differed; may be NULL */
    int gpu;                                       /* a version, such as 90 */
    bool is_timed; /* so its findings will be weighed by their gain */
};

#define LAUNCHES_OF(launch) \
    ((const struct known_arguments *const[]){&(launch)->arguments, (launch)->other_arguments})

struct code_case {
    const struct flow *flow;
    const struct code_launch *launch;
    const struct traffic *traffic; /* NULL if it took too many steps */
    const struct branch *branches; /* for each block of the flow */
    int64_t steps;                 /* that further analysis of it may take */
    const struct rule *rule;
    finding_list *found;
};

/* Adds a finding for the rule to write. The wording is good until the next call. */
struct wording code_finding(struct code_case *code, struct source_line place,
                            enum severity severity);
/* Adds "WHAT at FILE:LINE" to the finding's facts. */
void code_name_place(struct wording *say, const char *what);
/* Whether Triton compiled it. Its author chooses block sizes and layouts, and not indices. */
bool code_is_triton(const struct code_case *code, struct source_line place);
/* Adds a copy, which shares nothing with the original. */
void finding_list_add(finding_list *list, const struct finding *finding);
void finding_list_free(finding_list *list);
