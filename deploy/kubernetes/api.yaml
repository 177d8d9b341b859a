# The HTTP API. It refuses to start without a token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shopper-ledger-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: shopper-ledger, role: api}
  template:
    metadata:
      labels: {app: shopper-ledger, role: api}
    spec:
      automountServiceAccountToken: false
      # Kubernetes names a variable after each Service, and SHOPPER_LEDGER_PORT is one of our settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: api
          image: shopper-ledger:cpu
          args: [serve, --host, 0.0.0.0, --port, "8080", --processes, "2", --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: shopper-ledger}
            - secretRef: {name: shopper-ledger}
            - secretRef: {name: shopper-ledger-tokens}
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            # Add the name of your ingress, if it has one.
            - name: SHOPPER_LEDGER_ALLOWED_HOSTS
              value: >-
                shopper-ledger-api,
                shopper-ledger-api.$(NAMESPACE),
                shopper-ledger-api.$(NAMESPACE).svc,
                shopper-ledger-api.$(NAMESPACE).svc.cluster.local
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9100}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 24
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /readyz: an outage of Redis would take every pod out of the Service, and with them the
          # hints and searches that go on without memory.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
