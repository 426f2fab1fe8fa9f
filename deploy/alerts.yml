# Prometheus rules for one cluster, scraped as the job "hopring". docs/operations.md says what to do about each.
groups:
  - name: hopring
    rules:
      - alert: HopringNodeDown
        expr: up{job="hopring"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: HopringNoLeader
        expr: max by (group) (hopring_group_leader) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Group {{ $labels.group }} has no leader, so its writes have stopped."
      - alert: HopringReplicaBehind
        expr: max by (group) (hopring_group_replicas_behind{group!="control"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Shard {{ $labels.group }} has a replica that is down or not catching up."
      - alert: HopringFrequentElections
        expr: max by (group) (increase(hopring_group_terms_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: "Group {{ $labels.group }} keeps electing leaders."
      - alert: HopringRedirectsFailing
        expr: |
          sum by (instance) (rate(hopring_requests_total{kind="redirect", code=~"5.."}[5m]))
            / sum by (instance) (rate(hopring_requests_total{kind="redirect"}[5m])) > 0.01
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails over 1% of its visitors."
      - alert: HopringDiskFilling
        expr: predict_linear(hopring_disk_free_bytes[6h], 86400) < 0 or hopring_disk_free_bytes < 2e9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is running out of disk."
      - alert: HopringDiskFull
        expr: hopring_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes for want of disk."
      - alert: HopringClicksDropped
        expr: increase(hopring_clicks_dropped_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has dropped clicks."
      - alert: HopringVanitySourceFailing
        expr: max by (environment) (hopring_vanity_source_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The vanity source of {{ $labels.environment }} gives no good file."
