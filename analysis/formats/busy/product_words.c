#include "analysis/formats/busy/product_words.h"

#include "analysis/report/fields.h"
#include "analysis/run/busy/products.h"

struct short_name words_of_shape(const json_t *product)
{
    struct shape shape = {
        (uint32_t)member_count(product, NAME(m)), (uint32_t)member_count(product, NAME(n)),
        (uint32_t)member_count(product, NAME(k)), (uint32_t)member_count(product, NAME(batch)),
        .is_complex = json_is_true(json_object_get(product, NAME(complex)))};
    while (shape.format < IN_OTHER &&
           strcmp(number_format_name(shape.format), member_string(product, NAME(type))) != 0)
        shape.format++;
    struct short_name words;
    struct text text = TEXT_IN(words.s);
    add_shape_words(&text, &shape, json_is_true(json_object_get(product, NAME(by_rows))));
    return words;
}

static struct word rate_in(const json_t *product, const char *member)
{
    double flop = member_real(product, NAME(flop)) * member_real(product, NAME(calls));
    return word_rate(member_count(product, member) ? flop / member_real(product, member) : 0);
}

struct word words_of_rate(const json_t *product)
{
    struct word words;
    struct text text = TEXT_IN(words.s);
    text_add(&text, rate_in(product, NAME(gpu_ns)).s);
    if (member_count(product, NAME(peak_ns)))
        text_addf(&text, " of %s", rate_in(product, NAME(peak_ns)).s);
    return words;
}
