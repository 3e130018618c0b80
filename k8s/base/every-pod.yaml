- { op: add, path: /spec/template/spec/automountServiceAccountToken, value: false }
# Kubernetes would otherwise set MINIO_PORT and the like, which the servers read as settings.
- { op: add, path: /spec/template/spec/enableServiceLinks, value: false }
- op: add
  path: /spec/template/spec/securityContext/runAsNonRoot
  value: true
- op: add
  path: /spec/template/spec/securityContext/seccompProfile
  value: { type: RuntimeDefault }
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value:
    allowPrivilegeEscalation: false
    capabilities: { drop: [ALL] }
