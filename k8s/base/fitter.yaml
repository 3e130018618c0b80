apiVersion: apps/v1
kind: Deployment
metadata:
  name: fitter
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: fitter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fitter }
    spec:
      containers:
        - name: service
          image: cellwarden
          args: [serve, fitter]
          readinessProbe:
            httpGet: { path: /health, port: monitor }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: fitter
spec:
  scaleTargetRef: { name: fitter }
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: rabbitmq
      metadata:
        # Only over HTTP does KEDA count messages in hand; otherwise it scales busy workers away.
        protocol: http
        vhostName: /
        queueName: cellwarden.fitter
        mode: QueueLength
        value: "20"
      authenticationRef: { name: rabbitmq }
