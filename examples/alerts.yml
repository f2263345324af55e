# Prometheus alerts for agents started with --metrics-listen, and scraped as the job "wick".
groups:
  - name: wick
    rules:
      - alert: WickDown
        expr: up{job="wick"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The profiler on {{ $labels.instance }} does not answer"

      - alert: WickUnhealthy
        expr: wick_state{state="unhealthy"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Profiles of {{ $labels.instance }} do not arrive; `wick status` says why"

      # Remove this one where the agent's scope may really be idle, as in a sidecar.
      - alert: WickTakesNoSamples
        expr: increase(wick_samples_total[30m]) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The profiler on {{ $labels.instance }} samples nothing; check its scope"

      # By default Pyroscope refuses profiles that are more than an hour old.
      - alert: WickBacklogNearlyTooOld
        expr: wick_state{state="unhealthy"} == 1 and on (job, instance) wick_pending_windows > 0
        for: 40m
        labels: { severity: critical }
        annotations:
          summary: "The server will soon refuse the backlog of {{ $labels.instance }}"

      # They are lost when history drops them, after a day by default.
      - alert: WickParksWindows
        expr: wick_parked_windows > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The server turns away profiles of {{ $labels.instance }}; `wick status` says why"

      - alert: WickLosesData
        expr: >-
          increase(wick_dropped_windows_total[15m]) > 0
          or increase(wick_refused_requests_total[15m]) > 0
          or increase(wick_lost_samples_total[15m]) > 0.01 * increase(wick_samples_total[15m])
        labels: { severity: warning }
        annotations:
          summary: "Some profiles of {{ $labels.instance }} are missing from the server"

      - alert: WickHasAWarning
        expr: wick_finding{check!="server"} == 1
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "The profiler on {{ $labels.instance }} reports {{ $labels.check }}"

      - alert: WickStacksAreCut
        expr: >-
          increase(wick_service_incomplete_samples_total[1h])
            / increase(wick_service_samples_total[1h]) > 0.2
          and increase(wick_service_samples_total[1h]) > 1000
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "Many stacks of {{ $labels.service_name }} are cut; try `wick doctor --pid`"
