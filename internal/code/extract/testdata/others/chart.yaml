metadata:
  name: shop
  {{- if .Values.labels }}
  broken: [1
  namespace: prod
  {{- end }}
spec:
- image: @bad
  port: 80
replicas: 3
