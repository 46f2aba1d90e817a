/* The account of time and the gains, as text and as metrics. */
#include "analysis/formats/column_names.h"
#include "tests/analysis/merge/made_reports.h"

#define TEXT "COLUMNS=200 warplint report --full "

Test(time_formats, the_text_leads_with_the_account)
{
    struct outcome o = script(MADE "made graph_us=1000 >a;" TEXT "a | tr -s ' '");
    const char *opening =
        "warplint: the GPU was busy for 50% of 1.0 s; a step takes 10.0 ms, 5.0 ms of it on the "
        "GPU\n"
        " a step: [##############################hhhhhhhhhhhhhhhhhhhhhhhhhhhhhh]\n"
        " #=5.0 ms busy h=5.0 ms in the program's own code\n"
        " busy: 40% kernels, 10% graphs\n"
        " idle: 50% in the program's own code\n"
        " whole device: SMs busy 30%, achieved occupancy 20%, tensor cores 10%, DRAM 5%\n"
        " 100 launches of 2 kernels: ";
    cr_assert_eq(strstr(o.out, opening), o.out, "%s", o.out);
    assert_has(o.out, " 500 ms 50% 250 ms forward\n");
    assert_has(o.out, "graph 1 of app: 1 kernel, 100 launches, 1.0 ms each and 100 ms in all\n");
    assert_has(o.out, " ~100 ms 20% replayed ");
    assert_has(o.out, "~ is rough: modelled inside graphs");
    assert_lacks(o.out, "GPUs");
}

Test(time_formats, several_gpus_are_listed_and_a_launcher_is_only_counted)
{
    struct outcome o = script(MADE "made >a; made rank=1 kernel_us=1000 >b\n"
                                   "made rank=2 steps=1 kernel_us=5 >c;" TEXT "a b c");
    assert_has(o.out, "the GPUs were on average busy for 25% of 1.0 s");
    assert_has(o.out, "means over 2 processes; 1 process with next to no timed work is left out");
    assert_has(o.out, "first\n  rank 1, GPU 0: busy for 10% of 1.0 s; idle: 90% in the program's");
    cr_assert_eq(occurrences(o.out, "whole device: "), 2);
}

Test(time_formats, a_finding_has_its_gain_and_both_of_its_lines)
{
    struct outcome o = script(
        MADE "made" FINDINGS(STARVED("warning", GAIN(600, 0.63) ",~time_ns~:5")) ">a;" TEXT "a");
    assert_has(o.out, "warning: gpu-starved before train.py:36, since the call at train.py:41\n");
    assert_has(o.out, "  gain: about 600 ms, of the 952 ms in which it happens\n");
    assert_lacks(o.out, "at stake");
    o = script(MADE "made" FINDINGS(STARVED("note", GAIN(30, 0.03))) ">a;" TEXT "a | tr -s ' '");
    assert_has(o.out, " 3% gpu-starved 100 train.py:36\n");
    assert_has(script(TEXT RECORDED_JOB).out, "at stake");
}

Test(time_formats, prometheus_has_the_account_and_the_gains)
{
    struct outcome o = script(MADE "made" FINDINGS(
        STARVED("warning", GAIN(600, 0.63))) ">a\n"
                                             "warplint report a --format prometheus");
    assert_has(o.out, "\nwarplint_busy_seconds{kind=\"kernels\"} 0.4\n");
    assert_has(o.out, "\nwarplint_idle_seconds{cause=\"host-code\"} 0.6\n");
    assert_has(o.out, "\nwarplint_step_seconds 0.01\n");
    assert_has(o.out, "_gain_seconds{rule=\"gpu-starved\",severity=\"warning\"} 0.6\n");
    o = script("warplint report " RECORDED_JOB " --format prometheus");
    assert_lacks(o.out, "\nwarplint_busy_seconds");
}

Test(time_formats, a_ranges_name_stays_text)
{
    struct outcome o =
        script(MADE "made 'range=</script>\\u001b[31m' >a\n"
                    "for f in text html json; do warplint report a --format $f; done");
    assert_has(o.out, "</script>\\x1b[31m");
    assert_has(o.out, "\\u003c/script>\\u001B");
    assert_lacks(o.out, "\033");
}

Test(time_formats, a_narrow_column_keeps_the_telling_part_of_a_name)
{
    const char *const cases[][2] = {
        {"at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::BFloat16>, "
         "std::array<char*, 3ul> >",
         "...CUDAFunctor_add<BFloat16>"},
        {"at::native::elementwise_kernel<128, 2, at::native::gpu_kernel_impl_nocast<at::native::"
         "BinaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float> > >"
         "(at::TensorIteratorBase&)::{lambda(int)#1}>",
         "...MulFunctor<float>"},
        {"at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::gelu("
         "at::TensorIteratorBase&)::{lambda()#1}::operator()() const::{lambda(float)#1}, "
         "std::array<char*, 2ul> >",
         "...gelu"},
        {"triton_poi_fused_add_mul_native_layer_norm_12", "triton_poi_f...layer_norm_12"},
        {"cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_nn>", "...s1688gemm_64x64_nn"},
        {"mine::gather<mine::Policy>", "mine::gather<mine::Policy>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct short_name name = name_for_column(cases[i][0], 28);
        cr_assert_str_eq(name.s, cases[i][1]);
    }
}

#define SYNC(gain) FINDING("hidden-sync", "warning", gain LINE("site", 50))

Test(time_formats, only_the_gains_of_the_same_ranks_add_up_to_a_shorter_step)
{
    struct outcome o = script(MADE "made" FINDINGS(
        STARVED("warning", GAIN(400, 0.4)) "," SYNC(GAIN(100, 0.1))) ">a;" TEXT "a");
    assert_has(o.out, "a step could take 5.0 ms\n");
    o = script(MADE "made" FINDINGS(STARVED(
        "warning", GAIN(400, 0.4))) ">a\n"
                                    "made rank=1" FINDINGS(SYNC(GAIN(500, 0.5))) ">b;" TEXT "a b");
    assert_has(o.out, "a step could take 5.0 ms\n");
}
