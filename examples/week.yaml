# A week in the life of examples/shop. Only `tenon simulate` reads this.
apiVersion: tenon.dev/v1
kind: Scenario
metadata: {name: week}
spec:
  start: "2026-01-12T00:00:00Z"
  duration: 168h
  timeZone: Europe/Paris
  events:
    - {schedule: "0 8 * * *", scale: storefront/web, replicas: 100}
    - {schedule: "0 18 * * *", scale: storefront/web, replicas: 160}
    - {schedule: "0 23 * * *", scale: storefront/web, replicas: 40}
    # Tuesday morning: the platform team ships a new node image, and asks nobody.
    - {after: 34h, upgrade: default}
    # Thursday: payments has an Arm build, and swaps its policy.
    - after: 84h
      apply:
        apiVersion: tenon.dev/v1
        kind: TeamPolicy
        metadata: {name: instances, namespace: payments}
        spec:
          module: builtin:instance-filter
          config: {minGeneration: 6}
