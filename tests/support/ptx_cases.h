/* Small kernels of PTX, written in the tests, and the analysis of them. */
#pragma once

#include "analysis/pipeline/code.h"

#define PTX_HEAD ".version 8.0\n.target sm_90\n"

/*
 * A module with one kernel, "k", in which %x, %y, %b (the block's index), %n (an argument) and
 * %data (a value loaded by each thread) are set. In `body`, a ~ stands for real work.
 */
char *ptx_with(const char *body);
struct code_result ptx_analyse(const char *ptx, const char *kernel, struct dim block);
/* Why the analysis of "k" fails; it must. */
char *ptx_refusal(const char *ptx);
int warnings_in(const struct code_result *result);
/* A whole file, which the test must have. */
struct text read_whole(const char *path);
/* The next of a seeded sequence, below `bound`. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

#define ARGUMENT(index, value) ((struct known_arguments){1 << (index), {[index] = (value)}})

/* What one rule says of a kernel of accesses.cu. `words` must be in its first finding. */
void expect_code(const char *rule, enum severity severity, const char *words, const char *kernel,
                 struct code_launch launch);
/* A test file defines RULE_UNDER_TEST. The last arguments are fields of a code_launch. */
#define CODE_WARNS(words, kernel, ...) \
    expect_code(RULE_UNDER_TEST, SEVERITY_WARNING, words, kernel, (struct code_launch){__VA_ARGS__})
#define CODE_NOTES(words, kernel, ...) \
    expect_code(RULE_UNDER_TEST, SEVERITY_NOTE, words, kernel, (struct code_launch){__VA_ARGS__})
#define CODE_QUIET(kernel, ...) \
    expect_code(RULE_UNDER_TEST, SEVERITY_NONE, NULL, kernel, (struct code_launch){__VA_ARGS__})

#define ODD(value) "and.b32 %t, " value ", 1; setp.eq.u32 %p, %t, 1;"
#define EITHER "@%p bra ELSE; ~ bra END; ELSE: ~ END: ret;"
#define ONLY_IF "@!%p bra END; ~ END: ret;"

/* Analyses the kernel that ptx_with makes of `body`. */
static inline struct code_result analyse(const char *body, uint32_t x, uint32_t y)
{
    return ptx_analyse(ptx_with(body), "k", (struct dim){x, y, 1});
}
