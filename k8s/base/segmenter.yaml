apiVersion: apps/v1
kind: Deployment
metadata:
  name: segmenter
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: segmenter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: segmenter }
    spec:
      containers:
        - name: service
          image: cellwarden
          args: [serve, segmenter]
          readinessProbe:
            httpGet: { path: /health, port: monitor }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 1536Mi }
            limits: { memory: 4Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: segmenter
spec:
  scaleTargetRef: { name: segmenter }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: rabbitmq
      metadata:
        protocol: http
        vhostName: /
        queueName: cellwarden.segmenter
        mode: QueueLength
        # A whole chip is one message.
        value: "2"
      authenticationRef: { name: rabbitmq }
