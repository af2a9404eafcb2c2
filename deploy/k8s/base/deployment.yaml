apiVersion: apps/v1
kind: Deployment
metadata:
  name: chainmill
spec:
  # One server uses the volume at a time.
  replicas: 1
  strategy: {type: Recreate}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      # A service called chainmill would otherwise set CHAINMILL_* variables, which are flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: chainmill
          image: chainmill
          env:
            - {name: CHAINMILL_TOKENS_FILE, value: /etc/chainmill/tokens}
            - {name: CHAINMILL_SHUTDOWN_DELAY, value: 5s}
            # MiB; the rest of the volume is for the results of jobs that were already accepted.
            - {name: CHAINMILL_MAX_STORAGE, value: "40000"}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # The server takes its workers and its memory budgets from the limits.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tokens, mountPath: /etc/chainmill, readOnly: true}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: chainmill-data}
        - name: tokens
          secret: {secretName: chainmill-tokens, defaultMode: 0440}
