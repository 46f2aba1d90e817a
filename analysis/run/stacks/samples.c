#include "analysis/run/stacks/samples.h"

/*
 * With no room for another stack, it shares the lightest row. Chance decides which of the two
 * stays, in proportion to their times, so that no stack is favoured over many gaps.
 */
void samples_add(struct stack_samples *samples, struct stack *stack, uint64_t ns)
{
    if (!stack || !ns)
        return;
    struct stack_sample *end = samples->rows + samples->count;
    struct stack_sample *lightest = samples->rows;
    struct stack_sample *row = samples->rows;
    for (; row < end && row->stack != stack; row++)
        lightest = row->ns < lightest->ns ? row : lightest;
    if (row == samples->rows + GAP_STACKS) {
        row = lightest;
        row->stack = random_next(&samples->random) % (row->ns + ns) < ns ? stack : row->stack;
    } else if (row == end) {
        samples->rows[samples->count++] = (struct stack_sample){stack};
    }
    row->ns += ns;
    row->polls++;
}

static bool is_in_a_call(const struct stack_sample *row)
{
    return activity_of_frame(row->stack) == IN_CUDA_CALL;
}

size_t samples_divide(const struct stack_samples *samples, uint64_t ns, bool is_in_call,
                      struct stack_sample parts[GAP_STACKS])
{
    /* Outside calls, and within them. */
    uint64_t seen_ns[2] = {0};
    for (size_t i = 0; i < samples->count; i++)
        seen_ns[is_in_a_call(&samples->rows[i])] += samples->rows[i].ns;
    uint64_t within_ns = !seen_ns[false] ? ns : is_in_call ? shorter(ns, seen_ns[true]) : 0;
    uint64_t left_ns[2] = {ns - within_ns, within_ns};
    size_t count = 0;
    for (const struct stack_sample *row = samples->rows; row < samples->rows + samples->count;
         row++) {
        bool side = is_in_a_call(row);
        bool is_last = row->ns == seen_ns[side];
        uint64_t part =
            is_last ? left_ns[side] : scaled(left_ns[side], share_of(row->ns, seen_ns[side]));
        left_ns[side] -= part;
        seen_ns[side] -= row->ns;
        if (part)
            parts[count++] = (struct stack_sample){row->stack, part, row->polls};
    }
    return count;
}

double samples_share(const struct stack_samples *samples, bool (*counts)(const struct stack *))
{
    uint64_t all_ns = 0;
    uint64_t its_ns = 0;
    for (const struct stack_sample *row = samples->rows; row < samples->rows + samples->count;
         row++) {
        all_ns += row->ns;
        its_ns += counts(row->stack) ? row->ns : 0;
    }
    return share_of(its_ns, all_ns);
}

void samples_part(struct stack_samples *samples, struct stack_samples *others,
                  bool (*stays)(const struct stack *))
{
    size_t kept = 0;
    others->count = 0;
    others->random = samples->random;
    for (size_t i = 0; i < samples->count; i++) {
        if (!stays || stays(samples->rows[i].stack))
            samples->rows[kept++] = samples->rows[i];
        else
            others->rows[others->count++] = samples->rows[i];
    }
    samples->count = kept;
}

void samples_keep_calls(struct stack_samples *samples)
{
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (is_in_a_call(&samples->rows[i]))
            samples->rows[kept++] = samples->rows[i];
    samples->count = kept;
}
