/* The hooks in the loader change nothing but what they are meant to. */
#include <stdlib.h>

#include "analysis/base/pattern.h"
#include "analysis/base/text.h"
#include "shim/hooks/hooks.h"
#include "shim/os/objects.h"
#include "tests/support/harness.h"

static struct setup loader(const char *const *scenario)
{
    return (struct setup){.program = "loader-host", .arguments = scenario};
}

Test(loader, next_and_default_keep_their_caller_at_any_optimisation)
{
    const char *shims[] = {built("../libwarplint.so"), other_shim("O0")};
    for (size_t i = 0; i < COUNT_OF(shims); i++) {
        setenv("SHIM_UNDER_TEST", shims[i], 1);
        assert_has(run_unharmed(loader(LIST("next_is_not_own"))).out, ": 1");
        assert_has(run_unharmed(loader(LIST("finds_own_dependency"))).out, ": 2");
    }
}

Test(loader, no_driver_is_advertised_where_there_is_none)
{
    struct outcome o = run_unharmed(loader(LIST("without-driver")));
    assert_has(o.out, "cuLaunchKernel: NULL, an error");
    assert_has(o.out, "printf: libc.so.6, no error");
    cr_assert_str_eq(o.err, "");
}

Test(loader, only_the_drivers_own_hooked_names_are_wrapped)
{
    struct outcome o = run(loader(LIST("with-driver")));
    assert_has(o.out, "cuLaunchKernel: libwarplint.so, no error, errno 33");
    assert_has(o.out, "cuDeviceGetName: libcuda.so.1, no error");
    assert_has(o.out, "cuLaunchGridAsync: NULL, an error");
    assert_has(o.out, "cuInit: libplugin.so, no error");
    cr_assert_str_eq(o.err, "");
}

Test(loader, switched_off_every_look_up_is_the_real_function)
{
    struct setup setup = loader(LIST("with-driver"));
    setup.variables = LIST("WARPLINT=0");
    assert_has(run_unharmed(setup).out, "cuLaunchKernel: libcuda.so.1");
    setup.arguments = LIST("proc-addresses");
    assert_has(run_unharmed(setup).out, "cuLaunchKernelEx: libcuda.so.1");
}

Test(loader, old_future_and_missing_forms)
{
    struct setup setup = loader(LIST("proc-addresses"));
    setup.variables = LIST("FAKE_LACKS=cuLaunchKernelEx");
    struct outcome o = run_unharmed(setup);
    assert_has(o.out, "500\ncuLaunchKernelEx: NULL");
    assert_has(o.out, "future form: 42");
    cr_assert(element_with(o.report, "gaps", "gap", "unknown-entry-points"));
}

Test(loader, cuda_behind_deep_binding_is_reported_as_unseen)
{
    struct outcome o = run_unharmed(loader(LIST("deep")));
    assert_has(o.out, ": 1");
    cr_assert(element_with(o.report, "gaps", "gap", "unseen"));
    assert_lacks(o.err, "0 warnings");
}

Test(loader, a_first_launch_does_not_need_the_loaders_lock)
{
    struct setup setup = loader(LIST("use_cuda"));
    setup.variables = LIST("LAUNCH_WHILE_LOADING=1");
    assert_number(run_unharmed(setup).report, "launches", 3);
}

Test(loader, a_child_can_load_libraries_though_it_was_forked_during_a_search)
{
    only_in_full_suite();
    const char *const causes[] = {"look-ups", "unwinding"};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        assert_has(run((struct setup){.program = "forking-host", .arguments = LIST(causes[i])}).out,
                   "500 children loaded");
}

/* The layout of glibc 2.28's loader. */
Test(loader, the_gap_between_two_segments_is_not_the_objects)
{
    const ElfW(Phdr) segments[] = {{.p_type = PT_LOAD, .p_memsz = 0x2d4d0},
                                   {.p_type = PT_LOAD, .p_vaddr = 0x22e320, .p_memsz = 0x1ef0}};
    const struct object object = {.base = 0x1000000, .segments = segments, .segment_count = 2};
    cr_assert(object_holds(&object, (void *)0x102d4cf));
    cr_assert(!object_holds(&object, (void *)0x102d4d0));
    cr_assert(!object_holds(&object, (void *)0x122e31f));
    cr_assert(object_holds(&object, (void *)0x122e320));
}

static struct outcome five_launches(const char *program, const char *init, const char *preload)
{
    struct outcome o = run_unharmed(
        (struct setup){.program = program,
                       .arguments = LIST(init, "kernel", "launch n=5"),
                       .preload = preload,
                       .variables = LIST("ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=1")});
    cr_assert_eq(o.status, 0, "%s", o.err);
    cr_assert_eq(json_array_size(o.reports), 1);
    assert_number(o.report, "launches", 5);
    return o;
}

Test(loader, beside_another_interposer_in_both_orders)
{
    assert_has(five_launches("host-linked", "init via=link", "@ libinterposer.so").out, "saw 5");
    assert_has(five_launches("host-linked", "init via=link", "libinterposer.so @").out, "saw 5");
    five_launches("host", "init via=proc", "@ libinterposer.so");
    five_launches("host", "init via=proc", "libinterposer.so @");
}

Test(loader, listed_twice_or_in_two_copies)
{
    five_launches("host", "init", "@ @");
    struct text both = {0};
    text_addf(&both, "@ %s", other_shim("O0"));
    const char *const inits[] = {"init via=link", "init via=proc"};
    for (size_t i = 0; i < COUNT_OF(inits); i++)
        cr_assert_eq(
            occurrences(five_launches("host-linked", inits[i], both.data).err, "5 launches"), 1);
    text_free(&both);
}

Test(loader, beside_jemalloc_in_both_orders)
{
    assert_lacks(five_launches("host", "init", "@ libjemalloc.so.2").err, "cannot be preloaded");
    five_launches("host", "init", "libjemalloc.so.2 @");
}

Test(loader, in_a_host_with_address_sanitizer)
{
    five_launches("host-address-sanitizer", "init", SHIM);
}

Test(loader, in_a_host_with_thread_sanitizer)
{
    skip_without_thread_sanitizer();
    five_launches("host-thread-sanitizer", "init", SHIM);
}

Test(loader, the_driver_can_be_closed_and_opened_again)
{
    struct outcome o = HOST("init", "kernel name=a", "launch", "unload-driver", "init via=dlsym",
                            "kernel name=b", "launch n=2");
    assert_lacks(o.out, "error");
    assert_number(o.report, "launches", 3);
    assert_number(element_with(o.report, "kernels", "name", "b"), "launches", 2);
}

Test(loader, programs_without_cuda_see_no_output_file_or_thread)
{
    struct outcome o = run_unharmed((struct setup){
        .program = "/bin/sh",
        .arguments = LIST("-c", "echo 'int x;' | gcc -xc -c - && ls /proc/self/task | wc -l && ls"),
        .variables = LIST("LD_BIND_NOW=1", "WARPLINT_LEVEL=nonsense", "WARPLINT_LOG=log")});
    cr_assert_eq(o.status, 0);
    cr_assert_str_eq(o.err, "");
}

static char *tool_output(const char *command)
{
    return run((struct setup){.program = "/bin/sh",
                              .arguments = LIST("-c", command, built("../libwarplint.so")),
                              .preload = ""})
        .out;
}

static bool is_public(const char *name)
{
    static const char *const names[] = {
        "warplint_version@@WARPLINT_1",    "warplint_push@@WARPLINT_1",
        "warplint_pop@@WARPLINT_1",        "warplint_ask@@WARPLINT_1",
        "warplint_begin_span@@WARPLINT_1", NULL};
    const char *const *known = names;
    while (*known && strcmp(*known, name) != 0)
        known++;
    return *known;
}

static bool is_an_end(const char *name)
{
    for (const char *const *end =
             LIST("_exit", "_Exit", "quick_exit", "execl", "execle", "execlp", "execv", "execve",
                  "execveat", "execvp", "execvpe", "fexecve");
         *end; end++)
        if (strcmp(name, *end) == 0)
            return true;
    return false;
}

Test(loader, exports_are_the_hooks_and_nothing_else)
{
    char *names = tool_output("nm -D --defined-only \"$0\" | grep -v ' A ' | cut -d' ' -f3");
    size_t hooked = 0;
    for (char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n")) {
        bool is_hook = false;
#define HOOK_FORM(symbol, ...) is_hook |= strcmp(name, #symbol) == 0;
#include "shim/hooks/hooks.def"
        hooked += is_hook;
        bool is_label =
            matches_whole("{{*cuda*@libcudart,cublas*@libcublas{,Lt}}.so.1{2,3},nccl*@WARPLINT_1}",
                          name) &&
            !strstr(name, "@@");
        cr_assert(is_hook || is_label || strcmp(name, "dlsym") == 0 ||
                      strcmp(name, "dlclose") == 0 || is_an_end(name) ||
                      strcmp(name, "InitializeInjectionNvtx2") == 0 || is_public(name),
                  "%s is exported", name);
    }
    cr_assert_eq(hooked, HOOK_COUNT);
}

Test(loader, needs_only_libc_and_none_of_its_private_symbols)
{
    cr_assert_str_eq(tool_output("readelf -d \"$0\" | grep NEEDED | "
                                 "grep -Ev 'lib(c|dl|pthread)\\.so|ld-linux'; echo end"),
                     "end\n");
    char *imports = tool_output("nm -D --undefined-only \"$0\"");
    assert_has(imports, "dlvsym");
    assert_lacks(imports, "GLIBC_PRIVATE");
}
