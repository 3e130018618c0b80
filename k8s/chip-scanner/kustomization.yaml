# Needs a Secret and a claim for the scanner's share; docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - ../gateway

labels:
  - pairs: { app.kubernetes.io/name: chip-scanner }
    includeSelectors: true

patches:
  - target: { kind: StatefulSet }
    patch: |-
      - { op: replace, path: /metadata/name, value: chip-scanner }
      - { op: replace, path: /spec/serviceName, value: chip-scanner }
      - { op: replace, path: /spec/template/spec/containers/0/args/1, value: chip-scanner }
      - { op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: chip-scanner }
      - { op: replace, path: /spec/template/spec/volumes/0/persistentVolumeClaim/claimName, value: chip-scanner-share }

images:
  - { name: cellwarden, newTag: 0.1.0 }
