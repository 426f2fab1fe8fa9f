rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - name: a group that loses its leader alerts, and one that changes leader does not
    interval: 1m
    input_series:
      - {series: 'hopring_group_leader{group="0", instance="a"}', values: 1 1 0 0 0}
      - {series: 'hopring_group_leader{group="0", instance="b"}', values: 0 0 1 1 1}
      - {series: 'hopring_group_leader{group="1", instance="a"}', values: 1 1 0 0 0}
    alert_rule_test:
      - eval_time: 4m
        alertname: HopringNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, group: "1"}
            exp_annotations: {summary: "Group 1 has no leader, so its writes have stopped."}
  - name: 503s alert and 404s do not
    interval: 1m
    input_series:
      - {series: 'hopring_requests_total{kind="redirect", code="302", instance="a"}', values: 0+100x10}
      - {series: 'hopring_requests_total{kind="redirect", code="503", instance="a"}', values: 0+5x10}
      - {series: 'hopring_requests_total{kind="redirect", code="404", instance="b"}', values: 0+100x10}
      - {series: 'hopring_requests_total{kind="redirect", code="503", instance="b"}', values: 0+0x10}
    alert_rule_test:
      - eval_time: 9m
        alertname: HopringRedirectsFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a fails over 1% of its visitors."}
