apiVersion: 1
providers:
  - name: shopper-ledger
    type: file
    options: {path: /etc/grafana/dashboards}
