/* From the calls that make and destroy things to the findings about them, on the fake driver. */
#include "tests/support/harness.h"

static struct outcome run_loop(const char *name, bool keeps)
{
    return run_unharmed((struct setup){.program = "loader-host",
                                       .arguments = LIST(name, "libresources.so"),
                                       .variables = keeps ? LIST("KEEP=1") : NULL});
}

static void assert_leaks_if_kept(const char *loop, const char *cause, const char *call)
{
    struct outcome kept = run_loop(loop, true);
    json_t *leak = finding_of(&kept, "resource-leak");
    cr_assert_str_eq(string_at(leak, "cause"), cause);
    cr_assert_str_eq(string_at(leak, "site.written_as"), call);
    assert_lacks(run_loop(loop, false).err, "resource-leak");
}

#define LEAK(loop, cause, call)                        \
    Test(resources, loop##_leak_only_if_they_are_kept) \
    {                                                  \
        assert_leaks_if_kept(#loop, cause, call);      \
    }

LEAK(handles, "device memory", "cublasCreate")
LEAK(pinned, "pinned memory", "cuMemHostAlloc")
LEAK(managed, "managed memory", "cuMemAllocManaged")
LEAK(pooled, "pooled device memory", "cuMemAllocAsync")
LEAK(streams, "streams", "cuStreamCreate")
LEAK(events, "events", "cuEventCreate")
LEAK(executables, "executable graphs", "cuGraphInstantiateWithFlags")
LEAK(modules, "modules", "cuModuleLoadData")

Test(resources, a_call_deep_in_a_library_is_placed_at_its_caller)
{
    struct outcome o = run_loop("handles", true);
    assert_has(o.err, "resource-leak: in libcublas.so.0, called from libresources.so\n");
    assert_has(o.err, "destroy the library's handle");
    assert_has(o.err, "the GPU's 80.0 GiB run out");
}

Test(resources, a_pool_is_asked_for_its_threshold)
{
    struct outcome o = run_loop("pooled", false);
    assert_has(string_at(finding_of(&o, "alloc-churn"), "message"), "a memory pool of 1.0 MiB");
}

Test(resources, managed_memory_that_is_never_prefetched_gets_a_note)
{
    struct outcome o = run_loop("managed", false);
    cr_assert_str_eq(string_at(finding_of(&o, "managed-migration"), "severity"), "note");
}

#define HOLDS(program, words)                                                 \
    Test(resources, program##_is_counted_as_the_driver_counts_it)             \
    {                                                                         \
        assert_has(run_loop(#program, false).err, "the process held " words); \
    }

HOLDS(a_pool_that_has_let_go, "63.0 GiB of the GPU's 80.0 GiB; 17.0 GiB were free")
HOLDS(a_pool_that_keeps_its_memory, "20.0 GiB of the GPU's 80.0 GiB; 60.0 GiB were free")
HOLDS(released_but_mapped, "4.0 GiB of the GPU's 80.0 GiB; 76.0 GiB were free")
HOLDS(memory_elsewhere, "2.0 GiB of the GPU's 80.0 GiB; 78.0 GiB were free")

Test(resources, managed_memory_is_given_apart)
{
    assert_has(run_loop("memory_elsewhere", false).err, "also has 30.0 GiB of managed memory");
}
