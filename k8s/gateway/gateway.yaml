# One pod for one folder. It holds none of the servers' passwords.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
spec:
  serviceName: gateway
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9420"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: watched
          persistentVolumeClaim: { claimName: gateway-share, readOnly: true }
      containers:
        - name: service
          image: cellwarden
          args: [serve, gateway]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          ports:
            - { name: monitor, containerPort: 9420 }
          envFrom:
            - secretRef: { name: gateway }
          env:
            - { name: CELLWARDEN_URL, value: "http://api:8420" }
            - { name: CELLWARDEN_WATCH_FOLDER, value: /watched }
            - { name: CELLWARDEN_STATE_FOLDER, value: /var/lib/cellwarden }
          volumeMounts:
            - { name: watched, mountPath: /watched, readOnly: true }
            - { name: state, mountPath: /var/lib/cellwarden }
          # Not /health: a pod that is never ready would hold up the change that mends it.
          readinessProbe:
            httpGet: { path: /metrics, port: monitor }
          livenessProbe:
            httpGet: { path: /metrics, port: monitor }
            initialDelaySeconds: 60
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            # Checking a measurement decodes all of it, and a stitched chip is the largest.
            limits: { memory: 2Gi }
  volumeClaimTemplates:
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
