/* The dashboard and the alert rules in env/monitoring. */
#include "tests/support/scripts.h"

#define CASES "$TREE/tests/analysis/formats/alert_cases.yaml"
#define ALERTS "$TREE/env/monitoring/prometheus-alerts.yaml"

Test(monitoring, each_alert_fires_in_its_case_and_in_no_other)
{
    skip_without("promtool", "command -v promtool");
    assert_status(script("promtool check rules " ALERTS "; promtool test rules " CASES "\n"
                         "for alert in $(sed -n 's/.*- alert: //p' " ALERTS "); do\n"
                         "    grep \"alertname: $alert$\" " CASES "\n"
                         "done"),
                  0);
}

/* The job goes on meanwhile, since most panels show how its totals grow. */
Test(monitoring, a_real_prometheus_answers_every_query)
{
    only_in_full_suite();
    skip_without("Prometheus and Python", "command -v prometheus && command -v python3");
    struct outcome o =
        script("export WARPLINT_THRESHOLDS=hang-seconds=1\n"
               "record hung host init 'kernel name=spin us=900000000' launch "
               "'await path=hung/*.json text=gpu-hang' signal || :\n"
               "record refused host init kernel launch 'launch block=2048'\n"
               "WARPLINT_DIR=running LD_PRELOAD=$SHIM host init 'kernel us=2000' "
               "'launch block=8 n=100000; devsync; sleep us=3000' >/dev/null 2>&1 &\n"
               "trap \"kill $!\" EXIT\n"
               "python3 $TREE/tests/analysis/formats/query_prometheus.py $TREE/env/monitoring "
               "running hung refused");
    assert_status(o, 0);
    assert_has(o.out, "WarplintGpuHang hung pending");
    assert_has(o.out, "WarplintError refused firing");
    cr_assert_eq(occurrences(o.out, "firing") + occurrences(o.out, "GpuHang"), 2, "%s", o.out);
}
