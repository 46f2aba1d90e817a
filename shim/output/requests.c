#include "shim/output/requests.h"

#include <stdlib.h>

#include "shim/os/futex.h"
#include "shim/os/sanitizers.h"

enum {
    WAITING,
    ANSWERED,
    GIVEN_UP
};

/* Whichever thread is the second to change its state frees it. */
struct request {
    struct request *next;
    struct query query;
    char *answer;
    atomic_uint state;
};

static struct request *_Atomic pending;
static atomic_int given_up;

struct request *request_make(struct query query)
{
    struct request *request = given_up > 0 ? NULL : malloc(sizeof(*request));
    if (!request)
        return NULL;
    *request = (struct request){pending, query};
    while (!atomic_compare_exchange_weak(&pending, &request->next, request))
        continue;
    return request;
}

char *request_await(struct request *request, uint64_t patience_ns)
{
    uint64_t deadline = clock_ns() + patience_ns;
    for (uint64_t now; request->state == WAITING && (now = clock_ns()) < deadline;)
        wait_while(&request->state, WAITING, deadline - now);
    if (atomic_exchange(&request->state, GIVEN_UP) == WAITING) {
        given_up++;
        return NULL;
    }
    char *answer = request->answer;
    free(request);
    return answer;
}

void requests_answer(void)
{
    struct request *request = pending ? atomic_exchange(&pending, NULL) : NULL;
    for (struct request *next; request; request = next) {
        hide_from_sanitizer();
        next = request->next;
        request->answer = request->state == WAITING ? output_answer(request->query) : NULL;
        if (atomic_exchange(&request->state, ANSWERED) == WAITING) {
            wake_all(&request->state);
        } else {
            free(request->answer);
            free(request);
            given_up--;
        }
        show_to_sanitizer();
    }
}

void requests_after_fork(void)
{
    pending = NULL;
    given_up = 0;
}
