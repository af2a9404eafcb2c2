apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: chainmill-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
