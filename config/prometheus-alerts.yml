# Alerts on what `symcc-mpid status --all --prometheus` prints. Add this file to rule_files in prometheus.yml.
groups:
  - name: symcc-mpid
    rules:
      - alert: LockProofFailed
        expr: symcc_mpid_failure{category!~"single_host|interrupted|usage|target|in_use"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.file }}: {{ $labels.category }} on {{ $labels.host }}. Distrust what was written since the last proof."
      - alert: JobFailed
        expr: >-
          symcc_mpid_state{state="failed"} == 1
          unless ignoring (state, category, host) symcc_mpid_failure{category!~"interrupted|usage|target|in_use"}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: the job has failed, but not for its locks. `symcc-mpid status` tells why."
      - alert: OtherStartFailed
        expr: symcc_mpid_other_starts{state=~"failed|silent"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }} has another start that is {{ $labels.state }}. This lasts until the file is rotated."
      - alert: LockWatchSilent
        expr: symcc_mpid_state{state="silent"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: the job was killed, or it hangs."
      - alert: LocksUnverified
        expr: >-
          max without (state, category, host)
          (symcc_mpid_state{state="unverified"} or symcc_mpid_failure{category="single_host"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: nothing is proved across hosts. Check that a witness runs."
      - alert: LockRecordsUnreadable
        expr: symcc_mpid_readable == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }} is missing, or shows no job."
      - alert: LockStatusNotRefreshed
        expr: time() - symcc_mpid_last_record_timestamp_seconds > 600 and symcc_mpid_verified == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: these metrics are old. Check the timer that calls symcc-mpid status."
      - alert: LockWatchClockAhead
        expr: symcc_mpid_clock_lead_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: the job's clock is ahead, so it could die unnoticed."
      - alert: StaleDataUnderLocks
        expr: symcc_mpid_data_coherent == 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.file }}: locks exclude, but their next holder read stale content."
