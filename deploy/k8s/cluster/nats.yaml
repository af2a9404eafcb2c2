apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chainmill-nats
spec:
  serviceName: chainmill-nats
  replicas: 3
  # No node is ready until a majority runs.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: chainmill-nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: chainmill-nats}
    spec:
      automountServiceAccountToken: false
      # Longer than lame_duck_duration.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: chainmill-nats}
      containers:
        - name: nats
          image: nats:2.15.3
          args: [--config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: client, containerPort: 4222}
            - {name: routes, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # The node hands over its leaderships, and then its clients, before it stops. It is process 1.
          lifecycle:
            preStop:
              exec: {command: [nats-server, --signal, ldm=1]}
          readinessProbe:
            httpGet: {path: /healthz, port: monitor}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/nats, readOnly: true}
      volumes:
        - name: config
          configMap: {name: chainmill-nats}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: chainmill-nats
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: chainmill-nats}
  ports:
    - {name: client, port: 4222}
    - {name: routes, port: 6222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: chainmill-nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: chainmill-nats}
---
# Whoever reaches the broker can read every owner's jobs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chainmill-nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: chainmill-nats}
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: chainmill}}}]
      ports: [{port: 4222}]
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/name: chainmill-nats}}}]
      ports: [{port: 6222}]
