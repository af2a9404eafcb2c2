apiVersion: apps/v1
kind: Deployment
metadata:
  name: chainmill
spec:
  strategy: {type: RollingUpdate}
  template:
    spec:
      containers:
        - name: chainmill
          env:
            - name: CHAINMILL_NATS_URL
              value: chainmill-nats-0.chainmill-nats:4222,chainmill-nats-1.chainmill-nats:4222,chainmill-nats-2.chainmill-nats:4222
            - {name: CHAINMILL_NATS_COPIES, value: "3"}
      volumes:
        # A replica keeps nothing but copies of the draws that it is reading.
        - name: data
          persistentVolumeClaim: null
          emptyDir: {}
