# Needs a Secret and a claim for the scanner's share; docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - chip-scanner.yaml

labels:
  - pairs: { app.kubernetes.io/part-of: cellwarden }
    includeTemplates: true

images:
  - { name: cellwarden, newTag: 0.1.0 }
