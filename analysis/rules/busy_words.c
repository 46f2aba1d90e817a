#include "analysis/rules/busy_words.h"

#include "analysis/run/stacks/evidence.h"

void add_share_of_time(struct text *cost, const char *subject, const struct busy_case *busy)
{
    double ns = 0;
    FOR_EACH_PART (part, busy->sum)
        ns += part->loss > 0 ? part->ns : 0;
    text_addf(cost, "%s %d%% of the GPU's time (sampled)", subject,
              percent((uint64_t)ns, longer((uint64_t)ns, (uint64_t)busy->run->gpu_ns)));
}

void add_within(struct text *out, const struct use *use)
{
    if (!use->place || use->place == use->line || use->place->key.function->is.kind != FRAME_PYTHON)
        return;
    text_add(out, ", in ");
    add_frame_words(out, use->place);
}
