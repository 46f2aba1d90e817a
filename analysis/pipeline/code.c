#include "analysis/pipeline/code.h"

#include <stdlib.h>

#include "analysis/rules/list.h"
#include "analysis/run/kernels/owners.h"

static void judge(struct code_result *result, struct code_case *code)
{
    for (int at = 0; at < code->flow->count; at++) {
        const struct instruction *last = last_of(code->flow, at);
        result->branches[code->branches[at].class] += ends_block(last) && last->guarded;
    }
    FOR_EACH_RULE (rule) {
        code->rule = rule;
        if (check_of(rule, AT_code))
            check_of(rule, AT_code)->code(code);
    }
    for (int i = 0; i < result->findings.count; i++) {
        struct finding *finding = &result->findings.items[i];
        finding_apply_owner(finding,
                            finding->subject.file && is_toolkit_header(finding->subject.file));
    }
}

static bool check_flow(struct code_result *result, struct program *program, const struct flow *flow,
                       const struct code_launch *launch, struct text *why)
{
    struct code_case code = {flow, launch, .steps = MAX_STEPS, .found = &result->findings};
    program_slice(program);
    struct branch *branches =
        branches_classify(flow, launch->block, launch->grid, LAUNCHES_OF(launch), &code.steps);
    if (!branches) {
        text_addf(why, "following its warps takes over the limit of %d steps", MAX_STEPS);
        return false;
    }
    program_slice_addresses(program);
    struct traffic traffic;
    result->has_traffic =
        traffic_model(&traffic, flow, launch->block, &launch->arguments,
                      launch->other_arguments ? launch->other_arguments : &launch->arguments,
                      &(int64_t){MAX_STEPS});
    code.branches = branches;
    code.traffic = result->has_traffic ? &traffic : NULL;
    judge(result, &code);
    result->traffic = traffic.rows;
    traffic.rows.items = NULL;
    traffic_free(&traffic);
    free(branches);
    return true;
}

bool check_code(struct code_result *result, const struct ptx_module *module,
                const struct ptx_function *kernel, const struct code_launch *launch,
                struct text *why)
{
    struct dim block = launch->block;
    *result = (struct code_result){0};
    if (!dim_volume(block) || dim_volume(block) > MAX_BLOCK_THREADS) {
        text_addf(why, "no GPU runs a block of %s", dim_word(block).s);
        return false;
    }
    struct program program;
    struct flow flow = {0};
    bool done = program_parse(&program, module, kernel, why) && flow_build(&flow, &program, why) &&
                check_flow(result, &program, &flow, launch, why);
    flow_free(&flow);
    program_free(&program);
    return done;
}

void code_result_free(struct code_result *result)
{
    finding_list_free(&result->findings);
    free(result->traffic.items);
}
