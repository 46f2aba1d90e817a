# Alert rules for the metrics of `warplint report --format prometheus`. Name this file under
# rule_files in prometheus.yml. The rules expect the metrics to be written about once a minute.
#
# Each metric is a total of the run so far. It falls when another run takes its place, and a little
# when time is given to another cause, so the rules use delta() and never rate().
groups:
  - name: warplint
    rules:
      # The finding stays in the report after a hang has ended, so the job must also stand still.
      - alert: WarplintGpuHang
        expr: |
          warplint_findings{rule="gpu-hang", severity="warning"} > 0
          and ignoring (rule, severity) warplint_incomplete_processes > 0
          and ignoring (rule, severity)
            changes(warplint_launches[4m]) + changes(warplint_graph_launches[4m]) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: A GPU hangs on {{ $labels.instance }}
          description: Run `warplint report` on the job's reports to see the kernel and the ranks.

      - alert: WarplintError
        expr: warplint_findings{severity="error"} > 0
        labels:
          severity: critical
        annotations:
          summary: The job on {{ $labels.instance }} has the error {{ $labels.rule }}
          description: Run `warplint report` on the job's reports to see the line and the fix.

      - alert: WarplintNoProgress
        expr: |
          warplint_incomplete_processes > 0
          and changes(warplint_launches[5m]) + changes(warplint_graph_launches[5m]) == 0
          unless ignoring (rule, severity) warplint_findings{rule="gpu-hang", severity="warning"} > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The job on {{ $labels.instance }} has stopped launching work
          description: It was killed, its host is stuck or has no work, or the metrics are no longer written.

      # The last line leaves out a job that has stopped, and the change from one run to the next.
      - alert: WarplintGpuIdle
        expr: |
          sum without (kind) (delta(warplint_busy_seconds[10m])) / delta(warplint_wall_seconds[10m]) < 0.5
          and delta(warplint_wall_seconds[10m]) > 300
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The GPUs on {{ $labels.instance }} work for only {{ $value | humanizePercentage }} of the time
          description: The dashboard shows the causes, and `warplint report` the lines.

      - alert: WarplintCostlyFinding
        expr: |
          warplint_finding_gain_seconds{severity="warning"}
            / ignoring (rule, severity) group_left () (warplint_wall_seconds > 0) > 0.1
          and ignoring (rule, severity) delta(warplint_wall_seconds[10m]) > 300
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Fixing {{ $labels.rule }} on {{ $labels.instance }} would save {{ $value | humanizePercentage }} of the run
          description: Run `warplint report` on the job's reports to see the line and the fix.

      # Only one and the same run gains about an hour of wall time in an hour.
      - alert: WarplintStepSlower
        expr: |
          warplint_step_seconds / (warplint_step_seconds offset 1h) > 1.2
          and abs(warplint_wall_seconds - (warplint_wall_seconds offset 1h) - 3600) < 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A step on {{ $labels.instance }} takes {{ $value | printf "%.1f" }} times as long as an hour ago
          description: Run `warplint report` on the job's reports to see where the time goes.

      - alert: WarplintRanksDiffer
        expr: warplint_differing_processes > 0 and warplint_incomplete_processes > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: Some ranks on {{ $labels.instance }} differ from the rest of their job
          description: Run `warplint report` on the job's reports to see which, and how.

      - alert: WarplintBlind
        expr: warplint_blind > 0 or warplint_unreadable_files > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: warplint cannot see all of the job on {{ $labels.instance }}
          description: Other alerts may be missing. `warplint report` lists what was not checked.
