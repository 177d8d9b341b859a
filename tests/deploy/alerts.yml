# For `promtool test rules`. Each expected value is a number of alerts.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a reread of everyone pages nobody
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x60}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger", instance="a"}', values: 900000-9000x60}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+9030x60}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="300.0"}', values: 0+30x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="3600.0"}', values: 0+30x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="+Inf"}', values: 0+30x180}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerStale", alertstate="firing"}) or vector(0)
        eval_time: 1h
        exp_samples: [{value: 0}]

  - name: a backfill that keeps 2,200 sessions waiting for hours pages nobody
    interval: 1m
    input_series:
      - {series: 'up{job="shopper-ledger", instance="a"}', values: 1+0x180}
      - {series: 'shopper_ledger_model_up{job="shopper-ledger", instance="a"}', values: 1+0x180}
      - {series: 'shopper_ledger_redis_up{job="shopper-ledger", instance="a"}', values: 1+0x180}
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="a", topic="shop.ledger.commands"}', values: 0+0x180}
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="a", topic="sessions.ready"}', values: 32+0x180}
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x180}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger", instance="a"}', values: 2200+0x180}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+30x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="300.0"}', values: 0+0x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="3600.0"}', values: 0+30x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="+Inf"}', values: 0+30x180}
    promql_expr_test:
      - expr: count(ALERTS{severity="page"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{severity="page"}) or vector(0)
        eval_time: 2h
        exp_samples: [{value: 0}]

  - name: one command fails on an old worker, and one before a new worker's first scrape
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_commands_failed_total{job="shopper-ledger", instance="a", cause="invalid"}', values: 0+0x70 1+0x150}
      - {series: 'shopper_ledger_commands_failed_total{job="shopper-ledger", instance="b", cause="no_shopper"}', values: _x150 1+0x70}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerCommandFailed", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerCommandFailed", alertstate="firing"}) or vector(0)
        eval_time: 72m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="LedgerCommandFailed", alertstate="firing"}) or vector(0)
        eval_time: 140m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerCommandFailed", alertstate="firing"}) or vector(0)
        eval_time: 152m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="LedgerCommandFailed", alertstate="firing"}) or vector(0)
        eval_time: 215m
        exp_samples: [{value: 0}]

  - name: the schema registry fails for a minute, and later for good
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_registry_errors_total{job="shopper-ledger", instance="a"}', values: 0 0 12+0x10 24+12x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerRegistryDown", alertstate="firing"}) or vector(0)
        eval_time: 8m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerRegistryDown", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 1}]

  - name: reading stops with few sessions waiting
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x20}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger", instance="a"}', values: 3+0x20}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 90+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerStale", alertstate="firing"}) or vector(0)
        eval_time: 12m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerStale", alertstate="firing"}) or vector(0)
        eval_time: 17m
        exp_samples: [{value: 1}]

  - name: reading goes on, but live sessions pile up
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x20}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger", instance="a"}', values: 0+1000x20}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+30x20}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="300.0"}', values: 0+0x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="3600.0"}', values: 0+30x180}
      - {series: 'shopper_ledger_message_to_ledger_seconds_bucket{job="shopper-ledger", instance="a", le="+Inf"}', values: 0+30x180}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerStale", alertstate="firing"}) or vector(0)
        eval_time: 17m
        exp_samples: [{value: 1}]

  - name: another deployment's reading hides no stop
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x20}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger", instance="a"}', values: 3+0x20}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger-staging", instance="a", outcome="read"}', values: 0+30x20}
      - {series: 'shopper_ledger_unread_sessions{job="shopper-ledger-staging", instance="a"}', values: 3+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerStale", alertstate="firing"}) or vector(0)
        eval_time: 17m
        exp_samples: [{value: 1}]

  - name: one shopper stays unread while others are read
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_unread_age_seconds{job="shopper-ledger", instance="a"}', values: 21000+60x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerSessionLeftBehind", alertstate="firing"}) or vector(0)
        eval_time: 5m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerSessionLeftBehind", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 1}]

  - name: no worker is found at all
    interval: 1m
    input_series: []
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerInputUnattended", alertstate="firing"}) or vector(0)
        eval_time: 2m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerInputUnattended", alertstate="firing"}) or vector(0)
        eval_time: 6m
        exp_samples: [{value: 1}]

  - name: the window workers are gone while a read worker runs
    interval: 1m
    input_series:
      - {series: 'up{job="shopper-ledger", instance="a"}', values: 1+0x10}
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="a", topic="sessions.ready"}', values: 0+0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerInputUnattended", alertstate="firing"}) or vector(0)
        eval_time: 6m
        exp_samples: [{value: 1}]

  - name: the model stops
    interval: 1m
    input_series:
      - {series: 'up{job="shopper-ledger", instance="a"}', values: 1+0x10}
      - {series: 'shopper_ledger_model_up{job="shopper-ledger", instance="a"}', values: 1 1 1 0+0x7}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerModelDown", alertstate="firing"}) or vector(0)
        eval_time: 6m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerModelDown", alertstate="firing"}) or vector(0)
        eval_time: 9m
        exp_samples: [{value: 1}]

  - name: there is no read worker
    interval: 1m
    input_series:
      - {series: 'up{job="shopper-ledger", instance="a"}', values: 1+0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerModelDown", alertstate="firing"}) or vector(0)
        eval_time: 6m
        exp_samples: [{value: 1}]

  - name: one model of two stops, and one worker
    interval: 1m
    input_series:
      - {series: 'up{job="shopper-ledger", instance="a"}', values: 1+0x20}
      - {series: 'shopper_ledger_model_up{job="shopper-ledger", instance="a"}', values: 1+0x20}
      - {series: 'shopper_ledger_model_up{job="shopper-ledger", instance="b"}', values: 0+0x20}
      - {series: 'up{job="shopper-ledger", instance="c"}', values: 0+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerModelDown", alertstate="firing"}) or vector(0)
        eval_time: 16m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerWorkerDown", alertstate="firing"}) or vector(0)
        eval_time: 10m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerWorkerDown", alertstate="firing"}) or vector(0)
        eval_time: 16m
        exp_samples: [{value: 2}]

  - name: Redis stops
    interval: 20s
    input_series:
      - {series: 'shopper_ledger_redis_up{job="shopper-ledger", instance="a"}', values: 1 1 0+0x18}
      - {series: 'shopper_ledger_redis_errors_total{job="shopper-ledger", instance="a"}', values: 0 0+6x19}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerRedisDown", alertstate="firing"}) or vector(0)
        eval_time: 2m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerRedisDown", alertstate="firing"}) or vector(0)
        eval_time: 5m
        exp_samples: [{value: 1}]

  - name: a worker that is loading its model has not asked Redis yet
    interval: 20s
    input_series:
      - {series: 'shopper_ledger_redis_up{job="shopper-ledger", instance="a"}', values: 0+0x20}
      - {series: 'shopper_ledger_redis_errors_total{job="shopper-ledger", instance="a"}', values: 0+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerRedisDown", alertstate="firing"}) or vector(0)
        eval_time: 5m
        exp_samples: [{value: 0}]

  - name: Kafka stops for long, and elsewhere for a moment
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_kafka_errors_total{job="shopper-ledger", instance="a"}', values: 0+6x10}
      - {series: 'shopper_ledger_kafka_errors_total{job="shopper-ledger-staging", instance="a"}', values: 0 3+0x9}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerKafkaDown", alertstate="firing"}) or vector(0)
        eval_time: 8m
        exp_samples: [{value: 1}]

  - name: one partition stays corrupt, at offset 0 too, and another is whole on its next leader
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_corrupt_batch_offset{job="shopper-ledger", instance="a", topic="search.messages", partition="3"}', values: 0+0x10}
      - {series: 'shopper_ledger_corrupt_batch_offset{job="shopper-ledger", instance="a", topic="search.messages", partition="4"}', values: _ _ 1207 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerCorruptBatch", alertstate="firing"}) or vector(0)
        eval_time: 4m
        exp_samples: [{value: 1}]

  - name: offsets go backwards once
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_offset_rewinds_total{job="shopper-ledger", instance="a"}', values: 0 0 0 0 1+0x70}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerOffsetsRewound", alertstate="firing"}) or vector(0)
        eval_time: 6m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="LedgerOffsetsRewound", alertstate="firing"}) or vector(0)
        eval_time: 70m
        exp_samples: [{value: 0}]

  - name: one window worker of two is stuck
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="a", topic="search.messages"}', values: 5+5x10}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="stored"}', values: 70+0x10}
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="b", topic="search.messages"}', values: 5+0x10}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="b", outcome="stored"}', values: 0+70x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerConsumerStuck", alertstate="firing"}) or vector(0)
        eval_time: 3m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerConsumerStuck", alertstate="firing"}) or vector(0)
        eval_time: 8m
        exp_samples: [{value: 1}]

  - name: the input outruns the window workers
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_consumer_lag{job="shopper-ledger", instance="a", topic="search.messages"}', values: 0+60x30}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="stored"}', values: 0+120x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerInputLagging", alertstate="firing"}) or vector(0)
        eval_time: 10m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerInputLagging", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="LedgerConsumerStuck", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 0}]

  - name: a tenth of the searches is refused, among many filtered records
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="dead_letter"}', values: 0+10x30}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="stored"}', values: 0+90x30}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="filtered"}', values: 0+9000x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerDeadLetters", alertstate="firing"}) or vector(0)
        eval_time: 25m
        exp_samples: [{value: 1}]

  - name: a stray producer sends one record in a hundred
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="dead_letter"}', values: 0+10x30}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="stored"}', values: 0+990x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerDeadLetters", alertstate="firing"}) or vector(0)
        eval_time: 25m
        exp_samples: [{value: 0}]

  - name: the model starts to fail on a fifth of the sessions
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="failed"}', values: 0+2x20 60+20x20}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+80x41}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerSessionsFailing", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerSessionsFailing", alertstate="firing"}) or vector(0)
        eval_time: 40m
        exp_samples: [{value: 1}]

  - name: the shopper's id goes missing in a shop of many guests
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="guest"}', values: 0+90x140}
      - {series: 'shopper_ledger_events_total{job="shopper-ledger", instance="a", outcome="stored"}', values: 0+10x60 600+0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerAllGuests", alertstate="firing"}) or vector(0)
        eval_time: 1h
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerAllGuests", alertstate="firing"}) or vector(0)
        eval_time: 140m
        exp_samples: [{value: 1}]

  - name: the verifier's drops treble
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_verifier_drops_total{job="shopper-ledger", instance="a", rule="typed"}', values: 0+10x120 1230+30x70}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+100x191}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerVerifierDropsDoubled", alertstate="firing"}) or vector(0)
        eval_time: 2h
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerVerifierDropsDoubled", alertstate="firing"}) or vector(0)
        eval_time: 190m
        exp_samples: [{value: 1}]

  - name: drops treble because the traffic does
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_verifier_drops_total{job="shopper-ledger", instance="a", rule="typed"}', values: 0+10x120 1230+30x70}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+100x120 12300+300x70}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerVerifierDropsDoubled", alertstate="firing"}) or vector(0)
        eval_time: 190m
        exp_samples: [{value: 0}]

  - name: facts stop while sessions are read
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_facts_total{job="shopper-ledger", instance="a", key="owns"}', values: 0+2x60 120+0x80}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+50x140}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerNoFacts", alertstate="firing"}) or vector(0)
        eval_time: 1h
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerNoFacts", alertstate="firing"}) or vector(0)
        eval_time: 140m
        exp_samples: [{value: 1}]

  - name: a quiet night gives no fact
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_facts_total{job="shopper-ledger", instance="a", key="owns"}', values: 7+0x90}
      - {series: 'shopper_ledger_sessions_total{job="shopper-ledger", instance="a", outcome="read"}', values: 0+1x90}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerNoFacts", alertstate="firing"}) or vector(0)
        eval_time: 90m
        exp_samples: [{value: 0}]

  - name: the sweep stops
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_overdue_expiry_seconds{job="shopper-ledger", instance="a"}', values: 0+60x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerExpiryOverdue", alertstate="firing"}) or vector(0)
        eval_time: 1h
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerExpiryOverdue", alertstate="firing"}) or vector(0)
        eval_time: 80m
        exp_samples: [{value: 1}]

  - name: the sweep meets records of a later format
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_unreadable_shoppers{job="shopper-ledger", instance="a"}', values: 0+0x20 3+0x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerUnreadableRecords", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerUnreadableRecords", alertstate="firing"}) or vector(0)
        eval_time: 40m
        exp_samples: [{value: 1}]

  - name: the rewrite of the append-only file is refused
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_overdue_purge_seconds{job="shopper-ledger", instance="a"}', values: 0+60x60}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerPurgeOverdue", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerPurgeOverdue", alertstate="firing"}) or vector(0)
        eval_time: 50m
        exp_samples: [{value: 1}]

  - name: the topic of changes is closed to the workers
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_oldest_change_age_seconds{job="shopper-ledger", instance="a"}', values: 0+60x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerChangesStalled", alertstate="firing"}) or vector(0)
        eval_time: 15m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerChangesStalled", alertstate="firing"}) or vector(0)
        eval_time: 25m
        exp_samples: [{value: 1}]

  - name: a replica without an append-only file takes over
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_redis_persistent{job="shopper-ledger", instance="a"}', values: 1+0x20 0+0x30}
      - {series: 'shopper_ledger_redis_up{job="shopper-ledger", instance="a"}', values: 1+0x50}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerRedisNotPersistent", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerRedisNotPersistent", alertstate="firing"}) or vector(0)
        eval_time: 40m
        exp_samples: [{value: 1}]

  - name: one API process goes, then the other
    interval: 1m
    input_series:
      - {series: 'up{job="ledger-api", instance="a"}', values: 0+0x40}
      - {series: 'up{job="ledger-api", instance="b"}', values: 1+0x20 0+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerApiDown", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerApiDown", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 1}]

  - name: Kafka would refuse the API's erases
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_api_ready{job="ledger-api", instance="a", service="kafka"}', values: 1+0x20 0+0x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerApiNotReady", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerApiNotReady", alertstate="firing"}) or vector(0)
        eval_time: 30m
        exp_samples: [{value: 1}]

  - name: commands start to fail among many good hints
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_api_requests_total{job="ledger-api", instance="a", route="hints", status="200"}', values: 0+9000x40}
      - {series: 'shopper_ledger_api_requests_total{job="ledger-api", instance="a", route="hints", status="503"}', values: 0+9x40}
      - {series: 'shopper_ledger_api_requests_total{job="ledger-api", instance="a", route="command", status="503"}', values: 0+0x20 3+3x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerApiErrors", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerApiErrors", alertstate="firing"}) or vector(0)
        eval_time: 35m
        exp_samples: [{value: 1}]

  - name: Redis gets too slow for hints
    interval: 1m
    input_series:
      - {series: 'shopper_ledger_hints_asked_total{job="ledger-api", instance="a", arm="on"}', values: 0+1000x40}
      - {series: 'shopper_ledger_hints_withheld_total{job="ledger-api", instance="a", reason="ledger_unavailable"}', values: 0+5x20 200+100x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LedgerHintsUnavailable", alertstate="firing"}) or vector(0)
        eval_time: 20m
        exp_samples: [{value: 0}]
      - expr: count(ALERTS{alertname="LedgerHintsUnavailable", alertstate="firing"}) or vector(0)
        eval_time: 35m
        exp_samples: [{value: 1}]
