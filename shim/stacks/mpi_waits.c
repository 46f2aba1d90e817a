#include "shim/stacks/mpi_waits.h"

#include "analysis/base/hash.h"
#include "analysis/base/pattern.h"
#include "analysis/run/stacks/activities.h"
#include "analysis/time/units.h"
#include "shim/os/objects.h"
#include "shim/os/sanitizers.h"
#include "shim/stacks/perf_samples.h"

#define LONGEST_UNREAD (5 * SECOND)

enum {
    STACKS_AVERAGED = 32
};

/* Some builds of PyTorch link MPI whether or not the program uses it. */
static bool is_mpi(const struct object *object, void *is_python)
{
    return matches_whole(*(bool *)is_python ? "*/mpi4py/MPI*.so" : MPI_LIBRARIES, object->path);
}

bool mpi_is_loaded(struct mpi_waits *waits, bool is_python, uint64_t now)
{
    if (waits->is_loaded || now < waits->next_look_at)
        return waits->is_loaded;
    waits->next_look_at = now + SECOND;
    begin_calling_out();
    waits->is_loaded = objects_visit(is_mpi, &is_python);
    end_calling_out();
    return waits->is_loaded;
}

__attribute__((weak)) bool shim_wraps_mpi(void)
{
    return false;
}

bool mpi_is_newly_unseen(struct mpi_waits *waits, bool was_read, uint64_t ns)
{
    waits->unread_ns = was_read ? 0 : waits->unread_ns + ns;
    if (waits->is_unseen || shim_wraps_mpi())
        return false;
    waits->is_unseen = perf_samples_are_refused() || waits->unread_ns > LONGEST_UNREAD;
    return waits->is_unseen;
}

/* With no room nearby, it takes the row that has seen the least. */
struct mpi_place *mpi_place_of(struct mpi_waits *waits, const void *key)
{
    enum {
        NEARBY = 4
    };
    struct mpi_place *first =
        &waits->places[hash_mix((uintptr_t)key) % (COUNT_OF(waits->places) - NEARBY)];
    struct mpi_place *least = first;
    for (struct mpi_place *place = first; place < first + NEARBY; place++) {
        if (place->key == key && place->stacks)
            return place;
        least = place->stacks < least->stacks ? place : least;
    }
    *least = (struct mpi_place){key};
    return least;
}

void mpi_place_add_stack(struct mpi_place *place, bool is_in_mpi)
{
    place->stacks += place->stacks < STACKS_AVERAGED;
    place->share += (is_in_mpi - place->share) / place->stacks;
}
