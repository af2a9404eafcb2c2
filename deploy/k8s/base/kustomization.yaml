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
    files: [tokens] # yours to write: one owner and token a line; git ignores it
images:
  - {name: chainmill, newName: chainmill, newTag: latest} # where you pushed it
