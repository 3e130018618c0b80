# What each of Cellwarden's own services has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9420"
    spec:
      # Time to finish the job in hand.
      terminationGracePeriodSeconds: 60
      securityContext: { runAsUser: 10001 }
      volumes:
        - { name: scratch, emptyDir: {} }
      containers:
        - name: service
          ports:
            - { name: monitor, containerPort: 9420 }
          env:
            - name: BROKER_PASSWORD
              valueFrom: { secretKeyRef: { name: cellwarden, key: BROKER_PASSWORD } }
            - name: CELLWARDEN_BROKER_URL
              value: amqp://cellwarden:$(BROKER_PASSWORD)@rabbitmq:5672/%2F
            - { name: CELLWARDEN_BLOB_URL, value: "http://minio:9000" }
            - { name: CELLWARDEN_BLOB_ACCESS_KEY, value: cellwarden }
            - name: CELLWARDEN_BLOB_SECRET_KEY
              valueFrom: { secretKeyRef: { name: cellwarden, key: BLOB_SECRET_KEY } }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
          # Not /health: a restart does not bring back a server that is away.
          startupProbe:
            httpGet: { path: /metrics, port: monitor }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /metrics, port: monitor }
            timeoutSeconds: 5
