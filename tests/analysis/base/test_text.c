/* Text, escapes and names. */
#include <criterion/criterion.h>

#include "analysis/base/demangle.h"
#include "analysis/base/escape.h"
#include "analysis/base/short_names.h"

static const char *through(void (*write)(struct text *, const char *), const char *string)
{
    static char buffer[16384];
    struct text text = TEXT_IN(buffer);
    write(&text, string);
    return buffer;
}

Test(text, a_fixed_text_is_cut_and_says_so)
{
    char buffer[6];
    struct text text = TEXT_IN(buffer);
    text_addf(&text, "%d", 1234);
    cr_assert_not(text.cut);
    text_addf(&text, "%d", 5678);
    text_add(&text, "9");
    cr_assert(text.cut);
    cr_assert_str_eq(buffer, "12345");
}

Test(text, quantities)
{
    cr_assert_str_eq(word_decimal(0.999, 2).s, "1.00");
    cr_assert_str_eq(word_duration(999).s, "999 ns");
    cr_assert_str_eq(word_duration(1550000).s, "1.6 ms");
    cr_assert_str_eq(word_duration(7200000000000).s, "7200 s");
    cr_assert_str_eq(word_bytes(1).s, "1 byte");
    cr_assert_str_eq(word_bytes(3 << 20).s, "3.0 MiB");
}

Test(escape, keeps_utf8_and_replaces_the_rest)
{
    cr_assert_str_eq(through(escape_json, "é\xf0\x9f\x99\x82\t\""),
                     "\"é\xf0\x9f\x99\x82\\u0009\\\"\"");
    cr_assert_str_eq(through(escape_json, "\xc0\x80"), "\"\\ufffd\\ufffd\"");
    cr_assert_str_eq(through(escape_json, "\xed\xa0\x80"), "\"\\ufffd\\ufffd\\ufffd\"");
    cr_assert_str_eq(through(escape_json, "a\xe2\x82"), "\"a\\ufffd\\ufffd\"");
    cr_assert_str_eq(through(escape_terminal, "é\xc2\x9b\r"), "é\\xc2\\x9b\\x0d");
}

Test(names, lose_their_return_type_and_parameters)
{
    cr_assert_str_eq(through(name_demangle, "_Z6gatherIfEvPT_PKS0_i"), "gather<float>");
    cr_assert_str_eq(through(name_demangle, "_ZN12_GLOBAL__N_11kEPFvvE"),
                     "(anonymous namespace)::k");
    cr_assert_str_eq(through(name_demangle, "plain_c(name)"), "plain_c(name)");
    cr_assert_str_eq(through(name_demangle, "_Z99short"), "_Z99short");
}

Test(names, a_symbol_too_long_for_the_demangler_keeps_its_scopes)
{
    struct text symbol = {0};
    text_add(&symbol, "_ZN2at6native11elementwiseI");
    for (int i = 0; i < 1700; i++)
        text_add(&symbol, "f");
    text_add(&symbol, "EEvv");
    cr_assert_str_eq(through(name_demangle, symbol.data), "at::native::elementwise<...>");
    text_free(&symbol);
}

Test(names, an_exponential_name_is_given_up)
{
    struct text symbol = {0};
    text_add(&symbol, "_Z1fI1aIiE");
    for (int i = 1; i < 36; i++)
        text_addf(&symbol, "S0_IS%c_S%c_E", i < 10 ? '0' + i : 'A' + i - 10,
                  i < 10 ? '0' + i : 'A' + i - 10);
    text_add(&symbol, "Evv");
    cr_assert_str_eq(through(name_demangle, symbol.data), "f<...>");
    text_free(&symbol);
}

#define NATIVE "at::native::"
#define ELEMENTWISE NATIVE "vectorized_elementwise_kernel<4, "

Test(names, long_ones_keep_their_telling_part)
{
    static const char *const cases[][2] = {
        {"ns::fits<ns::Op<float> >", "ns::fits<ns::Op<float> >"},
        {ELEMENTWISE NATIVE "CUDAFunctor_add<c10::BFloat16>, std::array<char*, 3ul> >",
         "vectorized_elementwise_kernel<4, CUDAFunctor_add<BFloat16>, array<char*, 3ul>>"},
        {ELEMENTWISE NATIVE "(anonymous namespace)::gelu(at::Iterator&, c10::Scalar)::{lambda()#2}"
                            "::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> >",
         ELEMENTWISE "gelu, array<char*, 2ul>>"},
        {NATIVE "reduce_kernel<512, 1, " NATIVE "ReduceOp<float, " NATIVE
                "MeanOps<float, float, float, float>, unsigned int, float, 4, 4> >",
         "reduce_kernel<512, 1, ReduceOp<float, MeanOps<float, float, float, float>, unsig..."},
        {"ns::for_each<main::{lambda(int)#1}, (cub::a_rather_long_namespace::and_another::Scan)2>",
         "ns::for_each<main::{lambda(int)#1}, (Scan)2>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(through(name_add_short, cases[i][0]), cases[i][1]);
}
