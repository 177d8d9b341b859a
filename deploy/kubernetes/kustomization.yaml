apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: shopper-ledger
resources: [window.yaml, read.yaml, api.yaml, services.yaml]

# Where you pushed the two images. Their tags are cpu and cuda.
images:
  - {name: shopper-ledger, newName: registry.example/shopper-ledger}

# Every process gets these, so feed and policy settings belong here too. A change restarts the pods.
configMapGenerator:
  - name: shopper-ledger
    literals:
      - SHOPPER_LEDGER_KAFKA=kafka.example:9092
      - SHOPPER_LEDGER_REDIS=rediss://redis.example:6379
      - SHOPPER_LEDGER_REDIS_USER=worker
