#include "analysis/core/review.h"

#include "analysis/core/estimates.h"

void ledger_review(struct ledger *ledger, uint64_t now, bool last)
{
    struct review review = {ledger, &ledger->setup.thresholds, now, last};
    graphs_settle(ledger, now);
    estimates_refresh(ledger);
    review_launches(&review);
    review_habits(&review);
    review_process(&review);
}
