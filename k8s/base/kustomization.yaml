# Needs KEDA, and a Secret named cellwarden; docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - api.yaml
  - fitter.yaml
  - segmenter.yaml
  - trainer.yaml
  - inference.yaml
  - keda.yaml
  - rabbitmq.yaml
  - minio.yaml
  - postgres.yaml

patches:
  - path: every-service.yaml
    target: { kind: Deployment }
  - path: every-pod.yaml
    target: { kind: Deployment|StatefulSet }

labels:
  - pairs: { app.kubernetes.io/part-of: cellwarden }
    includeTemplates: true

images:
  - { name: cellwarden, newTag: 0.1.0 }
  - { name: cellwarden-trainer, newTag: 0.1.0 }
  - { name: minio, newName: pgsty/silo, newTag: RELEASE.2026-11-12T00-00-00Z }
