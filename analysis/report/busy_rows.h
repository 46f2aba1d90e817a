/* What a report keeps of the uses of busy time. */
#pragma once

#include "analysis/run/busy/parts.h"
#include "analysis/run/stacks/times.h"

enum {
    MOST_OPERATOR_ROWS = 128,
    MOST_PRODUCT_ROWS = 32,
    MOST_BUSY_FRAMES = 192,
    MOST_BUSY_LEAVES = 96,
};

struct busy_rows {
    struct busy_parts operators; /* by name, line, module and phase */
    struct busy_parts products;
    /* The frames lack the time of the leaves, which are the kernels below some of them. */
    struct stack_times frames;
    struct busy_parts leaves;
    uint64_t phase_ns[PHASE_COUNT]; /* of the process's wall time */
};

/* Without `with_tables`, it has only the phases. */
struct busy_rows busy_rows_of(const struct run *run, bool with_tables);
void busy_rows_free(struct busy_rows *rows);

/* These are the same in every process. The first is 0 for a use that has no line. */
uint64_t id_of_line(const struct use *use);
uint64_t id_of_leaf(const struct use *use);
/* The part of its time that fell in the last seconds, to judge by its kernels' launches. */
uint64_t recent_time_of(const struct run *run, const struct busy_sum *sum);
/* Its calls in the account's time, and how long those take by its samples. */
uint64_t calls_of_product(const struct run *run, const struct busy_sum *sum);
uint64_t time_of_product(const struct run *run, const struct busy_sum *sum);
