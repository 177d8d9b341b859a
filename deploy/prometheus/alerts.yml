groups:
  # Ledgers have stopped changing, or are about to.
  - name: shopper-ledger-pages
    rules:
      # With the window workers go their lag series, and nothing new becomes unread: all else looks calm.
      # Only they consume the commands topic, whose name no setting changes.
      - alert: LedgerInputUnattended
        expr: |
          absent(up{job=~"shopper-ledger.*"})
          or (
            count by (job) (up{job=~"shopper-ledger.*"})
            unless count by (job) (shopper_ledger_consumer_lag{topic=~".*ledger[.]commands"})
          )
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No window worker is consuming the input.
          runbook_url: docs/runbook.md#ledgerinputunattended

      - alert: LedgerModelDown
        expr: |
          count by (job) (up{job=~"shopper-ledger.*"} == 1)
          unless max by (job) (shopper_ledger_model_up) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No read worker has a model that answers.
          runbook_url: docs/runbook.md#ledgermodeldown

      # The gauge is also 0 while a new worker loads its model, so calls must really be failing.
      - alert: LedgerRedisDown
        expr: |
          count by (job) (shopper_ledger_redis_up == 0 and increase(shopper_ledger_redis_errors_total[1m]) > 0)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Redis does not answer the workers, or refuses their writes.
          runbook_url: docs/runbook.md#ledgerredisdown

      - alert: LedgerKafkaDown
        expr: sum by (job) (increase(shopper_ledger_kafka_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The workers' calls to Kafka keep failing.
          runbook_url: docs/runbook.md#ledgerkafkadown

      - alert: LedgerRegistryDown
        expr: sum by (job) (increase(shopper_ledger_registry_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The schema registry does not answer the workers, or refuses their login.
          runbook_url: docs/runbook.md#ledgerregistrydown

      - alert: LedgerCorruptBatch
        expr: max by (job, topic, partition) (max_over_time(shopper_ledger_corrupt_batch_offset[1m]))
        for: 2m
        labels: {severity: page}
        annotations:
          summary: 'A partition has halted at a corrupt batch: {{ $labels.topic }}:{{ $labels.partition }}:{{ printf "%.0f" $value }}.'
          runbook_url: docs/runbook.md#ledgercorruptbatch

      - alert: LedgerOffsetsRewound
        expr: sum by (job) (increase(shopper_ledger_offset_rewinds_total[1h])) > 0
        for: 1m
        labels: {severity: ticket}
        annotations:
          summary: A partition's offsets went backwards, so Kafka may have lost records.
          runbook_url: docs/runbook.md#ledgeroffsetsrewound

      - alert: LedgerConsumerStuck
        expr: |
          sum by (job, instance) (shopper_ledger_consumer_lag{topic!~".*sessions[.]ready"}) > 0
          unless sum by (job, instance) (rate(shopper_ledger_events_total[2m])) > 0
          unless sum by (job, instance) (rate(shopper_ledger_commands_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A window worker has records waiting, and handles none.
          runbook_url: docs/runbook.md#ledgerconsumerstuck

      # Backfills and rereads count toward the age, and may wait for hours, so age alone must not page.
      # Either reading has stopped, or it is far behind: `backfill` keeps about 2,000 sessions waiting at
      # most, and rereads are left out of the time from message to ledger.
      - alert: LedgerStale
        expr: |
          (
            max by (job) (shopper_ledger_oldest_unread_age_seconds) > 600
            unless sum by (job) (rate(shopper_ledger_sessions_total{outcome="read"}[5m])) > 0
          ) or (
            histogram_quantile(0.5, sum by (job, le) (rate(shopper_ledger_message_to_ledger_seconds_bucket[5m]))) > 600
            and max by (job) (shopper_ledger_unread_sessions) > 5000
          )
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Sessions have waited over 10 minutes, and reading has stopped or is far behind.
          runbook_url: docs/runbook.md#ledgerstale

  # Ledgers are still written, but something needs a look in working hours.
  - name: shopper-ledger-tickets
    rules:
      - alert: LedgerWorkerDown
        expr: |
          max by (job, instance) (up{job=~"shopper-ledger.*"} == 0 or shopper_ledger_model_up == 0)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: One worker, or its model, is down.
          runbook_url: docs/runbook.md#ledgerworkerdown

      - alert: LedgerInputLagging
        expr: |
          sum by (job) (shopper_ledger_consumer_lag{topic!~".*(sessions[.]ready|ledger[.]commands)"})
          > 300 * (sum by (job) (rate(shopper_ledger_events_total[5m])) > 0)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The window workers are over 5 minutes of work behind the input.
          runbook_url: docs/runbook.md#ledgerinputlagging

      - alert: LedgerSessionLeftBehind
        expr: max by (job) (shopper_ledger_oldest_unread_age_seconds) > 6 * 3600
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: A shopper has had unread sessions for over 6 hours.
          runbook_url: docs/runbook.md#ledgersessionleftbehind

      # Filtered records are left out: on a shop's own topic they may be nearly all.
      - alert: LedgerDeadLetters
        expr: |
          (sum by (job) (increase(shopper_ledger_events_total{outcome="dead_letter"}[15m])) >= 20)
          / sum by (job) (increase(shopper_ledger_events_total{outcome!="filtered"}[15m])) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Over 5% of the input is refused.
          runbook_url: docs/runbook.md#ledgerdeadletters

      # The second half is for a failure that comes before a new worker's first scrape.
      - alert: LedgerCommandFailed
        expr: |
          sum by (job) (
            increase(shopper_ledger_commands_failed_total[1h]) > 0
            or (shopper_ledger_commands_failed_total > 0 unless shopper_ledger_commands_failed_total offset 1h)
          )
        labels: {severity: ticket}
        annotations:
          summary: A shopper's command, perhaps an erase, could not be applied.
          runbook_url: docs/runbook.md#ledgercommandfailed

      - alert: LedgerSessionsFailing
        expr: |
          (sum by (job) (increase(shopper_ledger_sessions_total{outcome="failed"}[15m])) >= 20)
          / sum by (job) (increase(shopper_ledger_sessions_total{outcome!="deferred"}[15m])) > 0.05
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: The model fails on over 5% of the sessions.
          runbook_url: docs/runbook.md#ledgersessionsfailing

      - alert: LedgerAllGuests
        expr: |
          (sum by (job) (increase(shopper_ledger_events_total{outcome="guest"}[1h])) >= 500)
          / sum by (job) (increase(shopper_ledger_events_total{outcome=~"guest|stored|paused"}[1h])) > 0.98
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Over 98% of the searches have no shopper.
          runbook_url: docs/runbook.md#ledgerallguests

      - alert: LedgerVerifierDropsDoubled
        expr: |
          (sum by (job) (increase(shopper_ledger_verifier_drops_total[1h])) >= 50)
          / sum by (job) (increase(shopper_ledger_sessions_total{outcome="read"}[1h]))
          > 2 * sum by (job) (increase(shopper_ledger_verifier_drops_total[1d] offset 1h))
          / (sum by (job) (increase(shopper_ledger_sessions_total{outcome="read"}[1d] offset 1h)) >= 500)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The verifier drops twice as much of each session as in the day before.
          runbook_url: docs/runbook.md#ledgerverifierdropsdoubled

      - alert: LedgerNoFacts
        expr: |
          sum by (job) (increase(shopper_ledger_sessions_total{outcome="read"}[1h])) >= 1000
          unless sum by (job) (increase(shopper_ledger_facts_total[1h])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Over 1,000 sessions were read in an hour, and gave no fact.
          runbook_url: docs/runbook.md#ledgernofacts

      - alert: LedgerExpiryOverdue
        expr: max by (job) (shopper_ledger_overdue_expiry_seconds) > 3600
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Text or facts are still held an hour after they expired.
          runbook_url: docs/runbook.md#ledgerexpiryoverdue

      - alert: LedgerUnreadableRecords
        expr: max by (job) (shopper_ledger_unreadable_shoppers) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Some shoppers' records are damaged or of a later format, so their text cannot be swept.
          runbook_url: docs/runbook.md#ledgerunreadablerecords

      - alert: LedgerChangesStalled
        expr: max by (job) (shopper_ledger_oldest_change_age_seconds) > 300
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Copies of the ledgers are not told of changes and erases.
          runbook_url: docs/runbook.md#ledgerchangesstalled

      - alert: LedgerPurgeOverdue
        expr: max by (job) (shopper_ledger_overdue_purge_seconds) > 1800
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Erased words are still in Redis's append-only file.
          runbook_url: docs/runbook.md#ledgerpurgeoverdue

      # The gauge is also 0 until a new worker has reached Redis.
      - alert: LedgerRedisNotPersistent
        expr: count by (job) (shopper_ledger_redis_persistent == 0 and shopper_ledger_redis_up == 1)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Redis has no append-only file, so a restart would lose the ledgers.
          runbook_url: docs/runbook.md#ledgerredisnotpersistent

  - name: shopper-ledger-api
    rules:
      - alert: LedgerApiDown
        expr: max by (job) (up{job=~"ledger-api.*"}) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No process of the API answers.
          runbook_url: docs/runbook.md#ledgerapidown

      - alert: LedgerApiNotReady
        expr: min by (job, service) (shopper_ledger_api_ready) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: An erase sent to the API would fail.
          runbook_url: docs/runbook.md#ledgerapinotready

      - alert: LedgerApiErrors
        expr: |
          (sum by (job, route) (increase(shopper_ledger_api_requests_total{status=~"5..", route!="ready"}[10m])) >= 10)
          / sum by (job, route) (increase(shopper_ledger_api_requests_total[10m])) > 0.02
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Over 2% of a route's requests fail or are shed.
          runbook_url: docs/runbook.md#ledgerapierrors

      # These searches get status 200, so the alert above does not see them.
      - alert: LedgerHintsUnavailable
        expr: |
          (sum by (job) (increase(shopper_ledger_hints_withheld_total{reason="ledger_unavailable"}[10m])) >= 10)
          / sum by (job) (increase(shopper_ledger_hints_asked_total[10m])) > 0.02
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Over 2% of searches go without memory, because Redis fails or is slow.
          runbook_url: docs/runbook.md#ledgerhintsunavailable
