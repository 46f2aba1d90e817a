#include "analysis/rules/advice.h"
#include "analysis/rules/failure_words.h"
#include "analysis/run/call_names.h"
#include "analysis/run/kernels/owners.h"

enum {
    HOLDERS_SHOWN = 5,
};

static bool is_listed(const struct details *details, const struct site *site)
{
    for (size_t i = 0; i < details->place_count; i++)
        if (is_same_line(details->places[i].site, site))
            return true;
    return false;
}

static bool is_short(const struct stock *stock, const struct shortage *shortage)
{
    return stock_is_in(stock, shortage->home, shortage->ordinal);
}

/* One line of Python is several sites, as it calls several functions of a package. */
static void add_largest_holder(const struct failure *failure)
{
    const struct holder *all = failure->run->resources.holders;
    const struct holder *largest = NULL;
    for (const struct holder *one = all; one; one = one->hh.next)
        if (one->key.site && is_short(one->key.stock, &failure->shortage) &&
            one->amount > (largest ? largest->amount : 0) &&
            !is_listed(failure->details, one->key.site))
            largest = one;
    uint64_t bytes = 0;
    for (const struct holder *one = all; largest && one; one = one->hh.next)
        if (is_short(one->key.stock, &failure->shortage) &&
            is_same_line(one->key.site, largest->key.site))
            bytes += one->amount;
    if (!bytes)
        return;
    struct text words = details_add_place(failure->details, largest->key.site);
    text_addf(&words, "%s are held from %s", word_bytes(bytes).s,
              call_as_written(&largest->key.site->place).s);
}

/* Returns what is held outside the process's own allocations, or 0 if that is not known. */
static uint64_t add_gpus_memory(struct text *facts, const struct failure *failure, uint64_t held)
{
    const struct shortage *shortage = &failure->shortage;
    uint64_t total = shortage->total_bytes ? shortage->total_bytes
                                           : memory_of_gpu(failure->run, shortage->ordinal);
    uint64_t managed = resources_bytes_in(&failure->run->resources, ON_EITHER, -1);
    uint64_t rest = between(shortage->free_bytes + held, shortage->total_bytes);
    if (total)
        text_addf(facts, " of the GPU's %s", word_bytes(total).s);
    if (shortage->total_bytes)
        text_addf(facts, "; %s were free, and other processes%s and CUDA itself held %s",
                  word_bytes(shortage->free_bytes).s, managed ? ", managed memory" : "",
                  word_bytes(rest).s);
    if (managed)
        text_addf(
            facts,
            "; the process also has %s of managed memory, which may lie on the GPU or the host",
            word_bytes(managed).s);
    return rest;
}

/* CUDA's own memory is part of `rest`, but stays far below a twentieth of a GPU's. */
static bool are_others_in_the_way(const struct shortage *shortage, uint64_t held, uint64_t rest)
{
    return rest > held && rest * 20 > shortage->total_bytes &&
           shortage->bytes <= shortage->free_bytes + rest;
}

/* NULL unless the memory that ran short has grown from step to step. */
static const struct stock *growing_stock(const struct failure *failure)
{
    for (const struct stock *stock = failure->run->resources.stocks; stock; stock = stock->next)
        if (is_short(stock, &failure->shortage) &&
            stock_trend(failure->run, stock).amount * 4 > stock->amount)
            return stock;
    return NULL;
}

static void say_out_of_memory(const struct failure *failure, struct wording *say)
{
    static const char *const kinds[MEMORY_HOMES] = {"", "", " of pinned memory",
                                                    " of managed memory"};
    const struct shortage *shortage = &failure->shortage;
    uint64_t held =
        resources_bytes_in(&failure->run->resources, shortage->home, shortage->ordinal) +
        shortage->idle_pool_bytes;
    text_addf(&say->facts, ", asking for %s while the process held %s%s",
              word_bytes(shortage->bytes).s, word_bytes(held).s, kinds[shortage->home]);
    uint64_t rest = shortage->home == ON_THE_GPU ? add_gpus_memory(&say->facts, failure, held) : 0;
    const struct stock *growing = growing_stock(failure);
    if (growing) {
        text_add(&say->fix, "the memory has grown with every step, so ");
        add_leak_fix(&say->fix, failure->run, growing);
    } else if (are_others_in_the_way(shortage, held, rest)) {
        text_add(&say->fix, "most of the memory in use is not in this process's allocations: look "
                            "in nvidia-smi for "
                            "other processes on this GPU, and stop or move them; or ask for less");
    } else {
        text_add(&say->fix,
                 "ask for less, as with a smaller batch, or free what the lines below hold");
    }
    for (int i = 0; i < HOLDERS_SHOWN; i++)
        add_largest_holder(failure);
}

/* The severity is the gravest that it can get, if the program does nothing more. */
static enum severity check(const struct failure *failure, struct wording *say)
{
    if (failure->kind != FAILURE_CALL || !(failure->site || failure->shortage.bytes))
        return SEVERITY_NONE;
    const struct place *place = failure->site ? &failure->site->place : NULL;
    text_addf(&say->facts, "%s failed with ", place ? call_as_written(place).s : "an allocation");
    add_status(&say->facts, failure);
    if (failure->shortage.bytes)
        say_out_of_memory(failure, say);
    else
        text_add(&say->fix, "check the call's arguments, and what it returns");
    add_reason(&say->facts, failure);
    text_add(
        &say->cost,
        "none if the program expects that and goes on, as libraries do when they probe or retry");
    say->finding->subject.site = failure->site;
    if (failure->shortage.bytes)
        return SEVERITY_ERROR;
    return place && place_is_the_users(place) && !place->python_file ? SEVERITY_WARNING
                                                                     : SEVERITY_NOTE;
}

static void reword(struct finding *finding)
{
    struct text cost = TEXT_IN(finding->cost);
    text_add(&cost, finding->severity == SEVERITY_ERROR
                        ? DIED_OF_SHORTAGE
                        : "the program launched and allocated nothing more before it ended");
}

const struct rule failed_call_rule = {
    .name = "failed-call",
    .checks = {CHECK(failure, check)},
    .reword_as_warning = reword,
    .summary = "A call of the driver failed, as when memory runs out.",
    .finds = "This rule finds any other call that the driver refuses. From CUDA 12.9 on, it gives "
             "the driver's own reason, and also sees calls that warplint does not otherwise watch. "
             "If memory ran out, it gives the size that was asked for, what the process held, the "
             "five lines that "
             "hold the most, and what other processes held.\n"
             "The finding is a note while the program goes on. A lack of memory is an error if the "
             "process then dies, with an exit status "
             "other than 0 or by a signal, and without another allocation of that memory. If the "
             "program ends well, but without launching or "
             "allocating anything more, the finding is a warning when memory ran out or the call "
             "was in your own "
             "native code.",
    .why = "A program that ignores the result goes on without the data that it meant to copy. One "
           "that checks it often prints only \"invalid argument\", while the driver knew which "
           "argument that was.",
    .fix = "Read the driver's reason, and check the call's arguments. If memory ran out, use a "
           "smaller batch, or free what the listed lines hold. In PyTorch, those are the lines at "
           "which the cache had to grow.",
    .quiet = "Libraries probe for features and retry allocations on purpose, so a failure that the "
             "program survives stays a note. Answers such as \"not ready\" and \"not found\", "
             "failures while a context is being torn down, and warplint's own queries are never "
             "reported. A refused launch is left to `invalid-launch`.",
    .example_glob = "libthirdparty.so*",
};
