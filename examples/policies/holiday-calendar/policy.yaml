apiVersion: v1
kind: ConfigMap
metadata:
  name: holidays
  namespace: shop
data:
  # Each entry is an iCalendar file, or has one day to a line.
  holidays.txt: |
    2026-11-27, Black Friday
    2026-11-30, Cyber Monday
    fourth Thursday of November
    December 25
---
apiVersion: tenon.dev/v1
kind: TeamPolicy
metadata:
  name: holiday-calendar
  namespace: shop
spec:
  module: file:policy.wasm
  dataFrom:
  - configMap: holidays
  config:
    timeZone: America/New_York
