# Tests of config/prometheus-alerts.yml, for `promtool test rules`.
rule_files: [../../config/prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'symcc_mpid_state{file="healthy", state="running"}', values: 1x15}
      - {series: 'symcc_mpid_state{file="healthy", state="silent"}', values: 0x15}
      - {series: 'symcc_mpid_state{file="healthy", state="unverified"}', values: 0 1 1 0x12}
      - {series: 'symcc_mpid_verified{file="healthy"}', values: 1x15}
      - {series: 'symcc_mpid_readable{file="healthy"}', values: 1 0 1x13}
      - {series: 'symcc_mpid_data_coherent{file="healthy"}', values: 1x15}
      - {series: 'symcc_mpid_last_record_timestamp_seconds{file="healthy"}', values: 0+60x15}
      - {series: 'symcc_mpid_failure{file="failed", category="not_excluded", host="n1"}', values: 1x15}
      - {series: 'symcc_mpid_state{file="failed", state="failed"}', values: 1x15}
      - {series: 'symcc_mpid_failure{file="typo", category="usage", host=""}', values: 1x15}
      - {series: 'symcc_mpid_state{file="typo", state="failed"}', values: 1x15}
      - {series: 'symcc_mpid_other_starts{file="restarted", state="failed"}', values: 1x15}
      - {series: 'symcc_mpid_other_starts{file="healthy", state="stopped"}', values: 3x15}
      - {series: 'symcc_mpid_failure{file="alone", category="single_host", host=""}', values: 1x15}
      - {series: 'symcc_mpid_state{file="silent", state="silent"}', values: 1x15}
      - {series: 'symcc_mpid_state{file="unverified", state="unverified"}', values: 1x15}
      - {series: 'symcc_mpid_readable{file="missing"}', values: 0x15}
      - {series: 'symcc_mpid_verified{file="old"}', values: 1x15}
      - {series: 'symcc_mpid_last_record_timestamp_seconds{file="old"}', values: 0x15}
      - {series: 'symcc_mpid_clock_lead_seconds{file="ahead"}', values: 7200x15}
      - {series: 'symcc_mpid_data_coherent{file="stale"}', values: 0x15}
    promql_expr_test:
      - expr: count by (alertname, file) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="LockProofFailed", file="failed"}', value: 1}
          - {labels: '{alertname="StaleDataUnderLocks", file="stale"}', value: 1}
          - {labels: '{alertname="JobFailed", file="typo"}', value: 1}
          - {labels: '{alertname="OtherStartFailed", file="restarted"}', value: 1}
      - expr: count by (alertname, file) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="LockProofFailed", file="failed"}', value: 1}
          - {labels: '{alertname="StaleDataUnderLocks", file="stale"}', value: 1}
          - {labels: '{alertname="JobFailed", file="typo"}', value: 1}
          - {labels: '{alertname="OtherStartFailed", file="restarted"}', value: 1}
          - {labels: '{alertname="LockWatchSilent", file="silent"}', value: 1}
          - {labels: '{alertname="LocksUnverified", file="alone"}', value: 1}
          - {labels: '{alertname="LocksUnverified", file="unverified"}', value: 1}
          - {labels: '{alertname="LockRecordsUnreadable", file="missing"}', value: 1}
          - {labels: '{alertname="LockStatusNotRefreshed", file="old"}', value: 1}
          - {labels: '{alertname="LockWatchClockAhead", file="ahead"}', value: 1}
      - expr: count_over_time(ALERTS{alertstate="firing", file="healthy"}[15m])
        eval_time: 15m
        exp_samples: []
