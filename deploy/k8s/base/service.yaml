apiVersion: v1
kind: Service
metadata:
  name: chainmill
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
