apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - nats.yaml
  - autoscaler.yaml
patches:
  - path: replicas.yaml
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: chainmill-data}
  # The autoscaler owns the number of replicas.
  - target: {kind: Deployment, name: chainmill}
    patch: |
      - {op: remove, path: /spec/replicas}
configMapGenerator:
  - name: chainmill-nats
    files: [nats.conf]
