#include "analysis/rules/failure_words.h"

/* By the numbers of cuda.h, which the analysis does not include. */
static const struct {
    int status;
    const char *words;
} sticky_errors[] = {
    {214, "the GPU's memory had an error that ECC could not correct"},
    {220, "an NVLink had an error that could not be corrected"},
    {226, "a kernel made an access, such as to a peer's memory, that the GPU had to contain"},
    {700, "a kernel read or wrote at an illegal address"},
    {702, "a kernel ran for longer than the display's watchdog allows"},
    {710, "an assert failed in a kernel, which has printed it"},
    {714, "a kernel overflowed or corrupted its stack"},
    {715, "a kernel ran an illegal instruction"},
    {716, "a kernel read or wrote at a misaligned address"},
    {717, "a kernel used an address in the wrong kind of memory"},
    {718, "a kernel jumped to an invalid address"},
    {719, "a kernel failed, as by a trap or an access outside its shared memory"},
    {721, "a kernel ended without freeing its tensor memory"},
    {810, "the MPS server has terminated this client"},
    {911, "a device outside CUDA had an error"},
};

const char *sticky_error_words(int status)
{
    for (size_t i = 0; i < COUNT_OF(sticky_errors); i++)
        if (sticky_errors[i].status == status)
            return sticky_errors[i].words;
    return NULL;
}

void add_status(struct text *out, const struct failure *failure)
{
    if (failure->status_name)
        text_addf(out, "%s (%d)", failure->status_name, failure->status);
    else
        text_addf(out, "error %d", failure->status);
}

void add_reason(struct text *out, const struct failure *failure)
{
    if (failure->reason && *failure->reason)
        text_addf(out, "; the driver says \"%s\"", failure->reason);
}

void add_suspect_count(struct text *out, const struct details *details)
{
    uint64_t launches = details->unlisted;
    for (size_t i = 0; i < details->suspect_count; i++)
        launches += details->suspects[i].launches;
    text_add(out, word_count(launches, "launch", "launches").s);
}

/* One kernel may be a suspect in several streams, or with several blocks. */
static bool are_one_kernel(const struct details *details)
{
    for (size_t i = 1; i < details->suspect_count; i++)
        if (details->suspects[i].configuration->key.kernel !=
            details->suspects->configuration->key.kernel)
            return false;
    return details->suspect_count && !details->unlisted;
}

void name_kernel_if_known(struct finding *finding, const struct details *details)
{
    if (!are_one_kernel(details))
        return;
    const struct suspect *first = details->suspects;
    const struct configuration_key *key = &first->configuration->key;
    finding->subject = (struct subject){key->kernel, .grid = first->grid, key->config.block,
                                        key->config.dynamic_shared, first->site};
}
