apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: chainmill
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: chainmill}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    # The depth of the queue. Every replica reports the same number, so the adapter must serve the maximum.
    - type: External
      external:
        metric: {name: chainmill_cluster_jobs_unfinished}
        target: {type: AverageValue, averageValue: "2"}
    # A sweep is one job, but keeps every replica busy.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 75}
  behavior:
    # The jobs of a replica that is removed start again.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
