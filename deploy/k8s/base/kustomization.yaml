apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
labels:
  - pairs: {app.kubernetes.io/name: chainmill}
    includeSelectors: true
secretGenerator:
  - name: chainmill-tokens
    files: [tokens]
images:
  - {name: chainmill, newName: chainmill, newTag: latest} # where you pushed it
