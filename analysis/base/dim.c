#include "analysis/base/dim.h"

struct word dim_word(struct dim dim)
{
    struct word word;
    struct text text = TEXT_IN(word.s);
    if (dim.z != 1)
        text_addf(&text, "(%u, %u, %u)", dim.x, dim.y, dim.z);
    else if (dim.y != 1)
        text_addf(&text, "(%u, %u)", dim.x, dim.y);
    else
        text_addf(&text, "%u", dim.x);
    return word;
}
