apiVersion: v1
kind: Service
metadata:
  name: shopper-ledger-api
spec:
  selector: {app: shopper-ledger, role: api}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
# One DNS name for all workers, for Prometheus. One that is not ready is the one most worth scraping.
apiVersion: v1
kind: Service
metadata:
  name: shopper-ledger-workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: shopper-ledger, metrics: worker}
  ports:
    - {name: http, port: 9100, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: shopper-ledger-apis
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: shopper-ledger, role: api}
  ports:
    - {name: metrics, port: 9100, targetPort: metrics}
