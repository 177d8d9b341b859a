# Runs the model. Scale it up to the number of partitions of sessions.ready.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shopper-ledger-read
spec:
  replicas: 1
  # A new pod downloads the model before it is ready.
  progressDeadlineSeconds: 1800
  strategy:
    # There may be no spare GPU for a new pod beside the old one.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: shopper-ledger, role: read}
  template:
    metadata:
      labels: {app: shopper-ledger, role: read, metrics: worker}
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
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: read
          image: shopper-ledger:cuda
          args: [worker, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
          envFrom:
            - configMapRef: {name: shopper-ledger}
            - secretRef: {name: shopper-ledger}
          env:
            - {name: SHOPPER_LEDGER_ROLE, value: read}
            - {name: SHOPPER_LEDGER_MODEL, value: qwen3}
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
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: models, mountPath: /cache}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: models, emptyDir: {}}
