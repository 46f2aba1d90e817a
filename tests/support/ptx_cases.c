#include "tests/support/ptx_cases.h"

#include <criterion/criterion.h>
#include <stdio.h>

#include "analysis/base/hash.h"
#include "tests/support/harness.h"

char *ptx_with(const char *body)
{
    struct text ptx = {0};
    text_add(&ptx, PTX_HEAD ".entry k(.param .u32 n) {\n"
                            "mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %b, %ctaid.x;\n"
                            "ld.param.u32 %n, [n]; ld.shared.u32 %data, [%x];\n");
    for (; *body; body++) {
        for (int i = 0; *body == '~' && i < 100; i++)
            text_add(&ptx, "fma.rn.f32 %f, %f, %f, %f;");
        text_add_bytes(&ptx, body, *body != '~');
    }
    text_add(&ptx, "\n}\n");
    return ptx.data;
}

static bool try_to_analyse(struct code_result *result, const char *ptx, const char *name,
                           struct code_launch launch, struct text *why)
{
    struct ptx_module module;
    launch.gpu = launch.gpu ? launch.gpu : 90;
    bool done = module_read(&module, span_of(ptx), why);
    const struct ptx_function *kernel = module_function(&module, span_of(name));
    cr_assert(!done || kernel, "no kernel %s", name);
    done = done && check_code(result, &module, kernel, &launch, why);
    module_free(&module);
    return done;
}

struct code_result ptx_analyse(const char *ptx, const char *kernel, struct dim block)
{
    struct code_result result;
    struct text why = {0};
    bool done = try_to_analyse(&result, ptx, kernel, (struct code_launch){block}, &why);
    cr_assert(done, "%s", why.data);
    return result;
}

char *ptx_refusal(const char *ptx)
{
    struct code_result result;
    struct text why = {0};
    cr_assert(!try_to_analyse(&result, ptx, "k", (struct code_launch){{32, 1, 1}}, &why));
    return why.data;
}

void expect_code(const char *rule, enum severity severity, const char *words, const char *kernel,
                 struct code_launch launch)
{
    struct code_result result;
    struct text said = {0};
    struct dim *block = &launch.block;
    *block = (struct dim){block->x ? block->x : 256, block->y ? block->y : 1, 1};
    cr_assert(try_to_analyse(&result, or_exit(read_whole(built("samples/accesses.ptx")).data),
                             kernel, launch, &said));
    const struct finding *found = NULL;
    for (int i = result.findings.count - 1; i >= 0; i--)
        if (strcmp(result.findings.items[i].rule->name, rule) == 0)
            found = &result.findings.items[i];
    if (found)
        text_addf(&said, "%s; %s; %s", found->facts, found->cost, found->fix);
    cr_expect_eq(found ? found->severity : SEVERITY_NONE, severity, "%s: %s", kernel,
                 found ? said.data : "nothing");
    cr_expect(!found || !words || strstr(said.data, words), "no \"%s\" in: %s", words, said.data);
}

int warnings_in(const struct code_result *result)
{
    int count = 0;
    for (int i = 0; i < result->findings.count; i++)
        count += result->findings.items[i].severity == SEVERITY_WARNING;
    return count;
}

struct text read_whole(const char *path)
{
    FILE *file = fopen(path, "r");
    cr_assert(file, "cannot open %s", path);
    struct text content = {0};
    char piece[4096];
    for (size_t length; (length = fread(piece, 1, sizeof(piece), file));)
        text_add_bytes(&content, piece, length);
    (void)fclose(file);
    return content;
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
    return (uint32_t)(random_next(seed) % bound);
}
