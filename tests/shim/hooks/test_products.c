/* cuBLAS's calls reach it unchanged, and each product is counted once. */
#include <unistd.h>

#include "analysis/base/text.h"
#include "tests/support/scripts.h"

enum {
    FUNCTIONS = 32,
    /* A real product with a batch of one has 2.1, so none can be missed or counted twice. */
    GFLOP = 335,
};

static struct outcome call_all(const char *program, const char *library, const char *how)
{
    if (access(built(program), X_OK) != 0)
        SKIP("the toolkit has no headers of cuBLAS");
    return run_unharmed((struct setup){.program = program,
                                       .arguments = LIST(library ? built(library) : "link", how)});
}

/* The table has only the shapes of which a launch was timed. */
static long calls_in(const struct outcome *o, const char *type)
{
    long calls = 0;
    size_t i;
    json_t *row;
    json_array_foreach (at(o->report, "products"), i, row) {
        assert_number(row, "m", 1 << 17);
        assert_number(row, "n", 64);
        assert_number(row, "k", 128);
        calls += !type || strcmp(string_at(row, "type"), type) == 0 ? number_at(row, "calls") : 0;
    }
    return calls;
}

Test(products, every_function_is_seen_whether_linked_or_looked_up)
{
    const char *const ways[][2] = {{"blas-host-12"},
                                   {"blas-host-13"},
                                   {"blas-host-12", "libcublas.so.12"},
                                   {"blas-host-12", "libcublas.so.13"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        struct outcome o = call_all(ways[i][0], ways[i][1], "plain");
        assert_number(o.report, "gflop", GFLOP);
        cr_assert_gt(calls_in(&o, "bf16"), 0);
        cr_assert_gt(calls_in(&o, "fp64"), 0);
    }
}

Test(products, the_handles_mode_says_whether_fp32_is_tf32)
{
    struct outcome plain = call_all("blas-host-13", NULL, "plain");
    struct outcome fast = call_all("blas-host-13", NULL, "tf32");
    cr_assert_eq(calls_in(&plain, "tf32"), 0);
    cr_assert_gt(calls_in(&fast, "tf32"), 0);
    cr_assert_eq(calls_in(&fast, "fp32"), 0);
}

Test(products, one_that_the_library_passes_on_counts_once)
{
    struct outcome o = call_all("blas-host-13", NULL, "nested");
    assert_number(o.report, "gflop", GFLOP);
    assert_number(o.report, "launches", 2L * FUNCTIONS);
}

Test(products, one_that_is_refused_does_not_count)
{
    struct outcome o = call_all("blas-host-13", NULL, "refused");
    cr_assert_eq(json_integer_value(at(o.report, "gflop")), 0);
}

Test(products, cudnn_gets_the_librarys_own_function)
{
    skip_without("cuBLAS's headers", "command -v blas-host-13");
    struct outcome o = script(
        "cat >find.c <<'END'\n"
        "#define _GNU_SOURCE\n"
        "#include <dlfcn.h>\n"
        "#include <stdio.h>\n"
        "__attribute__((constructor)) static void find(void) {\n"
        "    Dl_info in;\n"
        "    dladdr(dlsym(dlopen(\"libcublas.so.13\", RTLD_NOW), \"cublasLtMatmul\"), &in);\n"
        "    puts(in.dli_fname);\n"
        "}\nEND\n"
        "cc -shared -fPIC find.c -o libother.so; cp libother.so libcudnn_graph.so\n"
        "LD_PRELOAD=$SHIM python3 -c 'from ctypes import CDLL\n"
        "CDLL(\"./libother.so\"); CDLL(\"./libcudnn_graph.so\")' | xargs -n1 basename");
    cr_assert_str_eq(o.out, "libwarplint.so\nlibcublas.so.13\n", "%s%s", o.out, o.err);
}

Test(products, an_older_library_has_other_signatures_and_is_left_alone)
{
    struct outcome linked = call_all("blas-host-11", NULL, "plain");
    struct outcome looked_up = call_all("blas-host-11", "libcublas.so.11", "plain");
    cr_assert_eq(calls_in(&linked, NULL) + calls_in(&looked_up, NULL), 0);
    assert_number(linked.report, "launches", FUNCTIONS);
}

Test(products, cublaslt_is_read_from_its_descriptors)
{
    struct outcome o = call_all("blas-host-13", NULL, "lt");
    assert_number(o.report, "products.0.m", 1001);
    assert_number(o.report, "products.0.n", 40);
    assert_number(o.report, "products.0.k", 24);
    assert_number(o.report, "products.0.calls", 10);
    cr_assert_str_eq(string_at(o.report, "products.0.type"), "fp16");
}
