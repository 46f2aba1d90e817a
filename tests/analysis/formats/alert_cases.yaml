# For `promtool test rules`. Each instance is named after what its job does, and has a value a minute.
rule_files: [../../../env/monitoring/prometheus-alerts.yaml]
tests:
  - name: jobs that stand still
    interval: 1m
    input_series:
      - {series: 'warplint_launches{instance="hung"}', values: 0+9x10 90x30}
      - {series: 'warplint_graph_launches{instance="hung"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="hung"}', values: 8x40}
      - {series: 'warplint_findings{instance="hung",rule="gpu-hang",severity="warning"}', values: 0x14 1x25}
      - {series: 'warplint_launches{instance="recovered"}', values: 0+9x40}
      - {series: 'warplint_graph_launches{instance="recovered"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="recovered"}', values: 8x40}
      - {series: 'warplint_findings{instance="recovered",rule="gpu-hang",severity="warning"}', values: 1x40}
      - {series: 'warplint_launches{instance="replaying"}', values: 5x40}
      - {series: 'warplint_graph_launches{instance="replaying"}', values: 0+9x40}
      - {series: 'warplint_incomplete_processes{instance="replaying"}', values: 8x40}
      - {series: 'warplint_findings{instance="replaying",rule="gpu-hang",severity="warning"}', values: 1x40}
      - {series: 'warplint_launches{instance="ended"}', values: 90x40}
      - {series: 'warplint_graph_launches{instance="ended"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="ended"}', values: 0x40}
      - {series: 'warplint_findings{instance="ended",rule="gpu-hang",severity="warning"}', values: 1x40}
      - {series: 'warplint_launches{instance="finished"}', values: 90x40}
      - {series: 'warplint_graph_launches{instance="finished"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="finished"}', values: 0x40}
      - {series: 'warplint_findings{instance="finished",rule="gpu-hang",severity="warning"}', values: 0x40}
      - {series: 'warplint_launches{instance="killed"}', values: 0+9x10 90x30}
      - {series: 'warplint_graph_launches{instance="killed"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="killed"}', values: 8x40}
      - {series: 'warplint_findings{instance="killed",rule="gpu-hang",severity="warning"}', values: 0x40}
      - {series: 'warplint_launches{instance="running"}', values: 0+9x40}
      - {series: 'warplint_graph_launches{instance="running"}', values: 0x40}
      - {series: 'warplint_incomplete_processes{instance="running"}', values: 8x40}
      - {series: 'warplint_findings{instance="running",rule="gpu-hang",severity="warning"}', values: 0x40}
    alert_rule_test:
      - {alertname: WarplintGpuHang, eval_time: 16m}
      - alertname: WarplintGpuHang
        eval_time: 18m
        exp_alerts:
          - exp_labels: {instance: hung, rule: gpu-hang, severity: critical}
            exp_annotations:
              summary: A GPU hangs on hung
              description: Run `warplint report` on the job's reports to see the kernel and the ranks.
      - {alertname: WarplintNoProgress, eval_time: 25m}
      - alertname: WarplintNoProgress
        eval_time: 35m
        exp_alerts:
          - exp_labels: {instance: killed, severity: warning}
            exp_annotations:
              summary: The job on killed has stopped launching work
              description: It was killed, its host is stuck or has no work, or the metrics are no longer written.

  - name: errors
    interval: 1m
    input_series:
      - {series: 'warplint_findings{instance="crashed",rule="kernel-fault",severity="error"}', values: 0 0 1}
      - {series: 'warplint_findings{instance="slow",rule="small-grid",severity="warning"}', values: 1x2}
    alert_rule_test:
      - {alertname: WarplintError, eval_time: 1m}
      - alertname: WarplintError
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: crashed, rule: kernel-fault, severity: critical}
            exp_annotations:
              summary: The job on crashed has the error kernel-fault
              description: Run `warplint report` on the job's reports to see the line and the fix.

  - name: idle time of late, however good the start was
    interval: 1m
    input_series:
      - {series: 'warplint_wall_seconds{instance="starved"}', values: 90000+60x40}
      - {series: 'warplint_busy_seconds{instance="starved",kind="kernels"}', values: 90000+15x40}
      - {series: 'warplint_wall_seconds{instance="busy"}', values: 0+60x40}
      - {series: 'warplint_busy_seconds{instance="busy",kind="kernels"}', values: 0+20x40}
      - {series: 'warplint_busy_seconds{instance="busy",kind="graphs"}', values: 0+20x40}
      - {series: 'warplint_wall_seconds{instance="seldom-used"}', values: 0+6x40}
      - {series: 'warplint_busy_seconds{instance="seldom-used",kind="kernels"}', values: 0+1x40}
    alert_rule_test:
      - {alertname: WarplintGpuIdle, eval_time: 15m}
      - alertname: WarplintGpuIdle
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: starved, severity: warning}
            exp_annotations:
              summary: The GPUs on starved work for only 25% of the time
              description: The dashboard shows the causes, and `warplint report` the lines.

  - name: gains
    interval: 1m
    input_series:
      - {series: 'warplint_wall_seconds{instance="running"}', values: 0+60x40}
      - {series: 'warplint_finding_gain_seconds{instance="running",rule="hidden-sync",severity="warning"}', values: 0+12x40}
      - {series: 'warplint_finding_gain_seconds{instance="running",rule="small-grid",severity="warning"}', values: 0+3x40}
      - {series: 'warplint_finding_gain_seconds{instance="running",rule="wave-tail",severity="note"}', values: 0+30x40}
      - {series: 'warplint_wall_seconds{instance="ended"}', values: 600x40}
      - {series: 'warplint_finding_gain_seconds{instance="ended",rule="hidden-sync",severity="warning"}', values: 300x40}
    alert_rule_test:
      - {alertname: WarplintCostlyFinding, eval_time: 15m}
      - alertname: WarplintCostlyFinding
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: running, rule: hidden-sync, severity: warning}
            exp_annotations:
              summary: Fixing hidden-sync on running would save 20% of the run
              description: Run `warplint report` on the job's reports to see the line and the fix.

  - name: steps
    interval: 1m
    input_series:
      - {series: 'warplint_wall_seconds{instance="slowing"}', values: 0+60x90}
      - {series: 'warplint_step_seconds{instance="slowing"}', values: 0.1x60 0.15x29}
      - {series: 'warplint_wall_seconds{instance="steady"}', values: 0+60x90}
      - {series: 'warplint_step_seconds{instance="steady"}', values: 0.1x60 0.11x29}
      - {series: 'warplint_wall_seconds{instance="replaced"}', values: 0+60x60 0+60x29}
      - {series: 'warplint_step_seconds{instance="replaced"}', values: 0.1x60 0.5x29}
    alert_rule_test:
      - {alertname: WarplintStepSlower, eval_time: 65m}
      - alertname: WarplintStepSlower
        eval_time: 80m
        exp_alerts:
          - exp_labels: {instance: slowing, severity: warning}
            exp_annotations:
              summary: A step on slowing takes 1.5 times as long as an hour ago
              description: Run `warplint report` on the job's reports to see where the time goes.

  - name: ranks
    interval: 1m
    input_series:
      - {series: 'warplint_differing_processes{instance="uneven"}', values: 1x20}
      - {series: 'warplint_incomplete_processes{instance="uneven"}', values: 8x20}
      - {series: 'warplint_differing_processes{instance="even"}', values: 0x20}
      - {series: 'warplint_incomplete_processes{instance="even"}', values: 8x20}
      - {series: 'warplint_differing_processes{instance="ended"}', values: 1x20}
      - {series: 'warplint_incomplete_processes{instance="ended"}', values: 0x20}
    alert_rule_test:
      - {alertname: WarplintRanksDiffer, eval_time: 10m}
      - alertname: WarplintRanksDiffer
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: uneven, severity: info}
            exp_annotations:
              summary: Some ranks on uneven differ from the rest of their job
              description: Run `warplint report` on the job's reports to see which, and how.

  - name: blindness
    interval: 1m
    input_series:
      - {series: 'warplint_blind{instance="unseen"}', values: 1x20}
      - {series: 'warplint_blind{instance="starting"}', values: 1x9 0x10}
      - {series: 'warplint_blind{instance="damaged"}', values: 0x20}
      - {series: 'warplint_unreadable_files{instance="damaged"}', values: 2x20}
    alert_rule_test:
      - {alertname: WarplintBlind, eval_time: 9m}
      - alertname: WarplintBlind
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: unseen, severity: warning}
            exp_annotations:
              summary: warplint cannot see all of the job on unseen
              description: Other alerts may be missing. `warplint report` lists what was not checked.
          - exp_labels: {instance: damaged, severity: warning}
            exp_annotations:
              summary: warplint cannot see all of the job on damaged
              description: Other alerts may be missing. `warplint report` lists what was not checked.
