# Stores events and applies commands. It needs no model, and one core at most.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shopper-ledger-window
spec:
  replicas: 2
  selector:
    matchLabels: {app: shopper-ledger, role: window}
  template:
    metadata:
      labels: {app: shopper-ledger, role: window, metrics: worker}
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
        - name: window
          image: shopper-ledger:cpu
          args: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: shopper-ledger}
            - secretRef: {name: shopper-ledger}
          env:
            - {name: SHOPPER_LEDGER_ROLE, value: window}
          ports:
            - {name: http, containerPort: 9100}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 24
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
