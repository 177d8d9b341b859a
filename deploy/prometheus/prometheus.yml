global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job for each deployment. The alerts and the dashboard take those whose name starts so.
  - job_name: shopper-ledger
    dns_sd_configs:
      - {names: [shopper-ledger-workers], type: A, port: 9100, refresh_interval: 15s}

  # Its name starts otherwise, so that the workers' alerts do not take an API process for a worker.
  - job_name: ledger-api
    dns_sd_configs:
      - {names: [shopper-ledger-apis], type: A, port: 9100, refresh_interval: 15s}
