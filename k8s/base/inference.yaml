apiVersion: apps/v1
kind: Deployment
metadata:
  name: inference
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: inference }
  template:
    metadata:
      labels: { app.kubernetes.io/name: inference }
    spec:
      containers:
        - name: service
          image: cellwarden
          args: [serve, inference]
          readinessProbe:
            httpGet: { path: /health, port: monitor }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: inference
spec:
  scaleTargetRef: { name: inference }
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: rabbitmq
      metadata:
        protocol: http
        vhostName: /
        queueName: cellwarden.inference
        mode: QueueLength
        value: "200"
      authenticationRef: { name: rabbitmq }
