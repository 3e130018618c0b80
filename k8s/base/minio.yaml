apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: minio
spec:
  serviceName: minio
  selector:
    matchLabels: { app.kubernetes.io/name: minio }
  template:
    metadata:
      labels: { app.kubernetes.io/name: minio }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9000"
        prometheus.io/path: /minio/v2/metrics/node
    spec:
      securityContext: { runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch }
      containers:
        - name: minio
          image: minio
          args: [server, /data]
          env:
            - { name: HOME, value: /tmp }
            - { name: MINIO_ROOT_USER, value: cellwarden }
            - name: MINIO_ROOT_PASSWORD
              valueFrom: { secretKeyRef: { name: cellwarden, key: BLOB_SECRET_KEY } }
            - { name: MINIO_BROWSER, value: "off" }
            - { name: MINIO_UPDATE, value: "off" }
            - { name: MINIO_PROMETHEUS_AUTH_TYPE, value: public }
          readinessProbe:
            httpGet: { path: /minio/health/ready, port: 9000 }
          livenessProbe:
            httpGet: { path: /minio/health/live, port: 9000 }
            initialDelaySeconds: 60
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 200Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: minio
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: minio }
  ports:
    - { name: s3, port: 9000 }
