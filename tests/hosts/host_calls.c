/* The calls that a program makes to warplint itself. */
#include <dlfcn.h>

#include "shim/api/warplint.h"
#include "tests/hosts/host.h"

CUresult in_region(const struct step *step)
{
    warplint_region_begin(text_field(step, "name", NULL));
    run_command(nested_command(step));
    for (int ends = field(step, "ends", 1); ends > 0; ends--)
        warplint_region_end();
    return CUDA_SUCCESS;
}

CUresult print_report(const struct step *step)
{
    (void)step;
    printf("status=%d\n", warplint_report(stdout));
    return CUDA_SUCCESS;
}

/* These two are what the Python package calls. */
CUresult begin_span(const struct step *step)
{
    void (*begin)(unsigned) = dlsym(RTLD_DEFAULT, "warplint_begin_span");
    begin((unsigned)field(step, "traced", 0));
    return CUDA_SUCCESS;
}

CUresult ask(const struct step *step)
{
    int (*call)(int, char **) = dlsym(RTLD_DEFAULT, "warplint_ask");
    char *answer;
    call(field(step, "question", 0), &answer);
    if (!has_field(step, "quietly"))
        puts(answer ? answer : "no answer");
    free(answer);
    return CUDA_SUCCESS;
}
