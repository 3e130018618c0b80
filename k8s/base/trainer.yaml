apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: trainer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: trainer }
    spec:
      containers:
        - name: service
          image: cellwarden-trainer
          args: [serve, trainer]
          readinessProbe:
            httpGet: { path: /health, port: monitor }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 2Gi }
            # Add nvidia.com/gpu: 1 here to train networks on a GPU.
            limits: { memory: 16Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: trainer
spec:
  scaleTargetRef: { name: trainer }
  # With more than one, scaling down could pick a trainer that is hours into its work.
  minReplicaCount: 0
  maxReplicaCount: 1
  pollingInterval: 5
  triggers:
    - type: rabbitmq
      metadata:
        protocol: http
        vhostName: /
        queueName: cellwarden.trainer
        mode: QueueLength
        value: "1"
      authenticationRef: { name: rabbitmq }
