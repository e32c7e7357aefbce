# A day of an ordinary company, on the pool of examples/shop/platform.yaml.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: product}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: api
          resources: {requests: {cpu: 500m, memory: 1Gi}}
          readinessProbe: {httpGet: {port: 8080}, initialDelaySeconds: 20}
          lifecycle: {preStop: {sleep: {seconds: 15}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: api, namespace: product}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  minReplicas: 6
  maxReplicas: 60
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api, namespace: product}
spec:
  selector: {matchLabels: {app: api}}
  maxUnavailable: 25%
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: data}
spec:
  replicas: 2
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      containers:
        - name: postgres
          image: postgres
          resources: {requests: {cpu: "1", memory: 6Gi}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: data}
spec:
  schedule: "30 2 * * *"
  timeZone: Europe/Paris
  jobTemplate:
    spec:
      parallelism: 4
      completions: 12
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: report
              resources: {requests: {cpu: "3", memory: 8Gi}}
---
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: day}
spec:
  duration: 24h
  timeZone: Europe/Paris
  workloads:
    product/api:
      # The replicas that would run exactly at the autoscaler's target.
      load: {"04:00": 4, "09:00": 30, "13:00": 45, "20:00": 25}
    data/report: {runTime: 40m}
  events:
    - {schedule: "0 11 * * mon-fri", rollout: product/api}
    - {after: 13h, fault: Death, hosting: data/postgres}
    # The new image is broken, and a good one follows two hours later.
    - {after: 16h, upgrade: default, fault: NeverJoins}
    - {after: 18h, upgrade: default}
