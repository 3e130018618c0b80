apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: api }
  template:
    metadata:
      labels: { app.kubernetes.io/name: api }
    spec:
      containers:
        - name: service
          image: cellwarden
          args: [serve, api]
          ports:
            - { name: http, containerPort: 8420 }
          env:
            - name: DATABASE_PASSWORD
              valueFrom: { secretKeyRef: { name: cellwarden, key: DATABASE_PASSWORD } }
            - name: CELLWARDEN_DATABASE_URL
              value: postgresql+psycopg://cellwarden:$(DATABASE_PASSWORD)@postgres:5432/cellwarden?connect_timeout=5
          # This stays 200 without a broker, because measurements are still accepted then.
          readinessProbe:
            httpGet: { path: /api/v1/health, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            # Room for two searches of an upload, each a process of at most 2 GiB.
            limits: { memory: 5Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: { app.kubernetes.io/name: api }
  ports:
    - { name: http, port: 8420, targetPort: http }
