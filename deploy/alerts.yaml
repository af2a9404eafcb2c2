# Example alert rules for Prometheus. They assume a scrape job called chainmill.
groups:
  - name: chainmill
    rules:
      - alert: ChainmillDown
        expr: up{job="chainmill"} == 0
        for: 2m
        annotations: {summary: The server does not answer.}
      - alert: ChainmillRestarting
        expr: changes(process_start_time_seconds{job="chainmill"}[30m]) > 2
        annotations: {summary: "The server keeps restarting. Look for a memory limit below what its flags allow."}
      - alert: ChainmillInternalErrors
        expr: sum(chainmill_http_request_duration_seconds_count{code="500"}) > (sum(chainmill_http_request_duration_seconds_count{code="500"} offset 15m) or vector(0))
        annotations: {summary: "Requests met errors of the server's own. The log has them under \"request failed\"."}
      - alert: ChainmillStorageFull
        expr: sum(chainmill_http_request_duration_seconds_count{code="507"}) > (sum(chainmill_http_request_duration_seconds_count{code="507"} offset 15m) or vector(0))
        annotations: {summary: Jobs are refused for lack of storage.}
      - alert: ChainmillStorageFilling
        expr: chainmill_storage_bytes / ignoring(of) (chainmill_limit{of="storage_bytes"} > 0) > 0.85
        for: 15m
        annotations: {summary: The store is above 85% of --max-storage.}
      - alert: ChainmillJobsWait
        expr: min_over_time(chainmill_jobs_queued[15m]) > 0
        annotations: {summary: "Jobs have been waiting for memory for 15 minutes. Add memory, or lower --max-run-time."}
      - alert: ChainmillTurningAway
        expr: sum(rate(chainmill_http_request_duration_seconds_count{code=~"429|503"}[5m])) > 0.1
        for: 10m
        annotations: {summary: Callers are being told to try again.}
