# Needs a Secret and a claim for the microscope's share; docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - ../gateway

labels:
  - pairs: { app.kubernetes.io/name: flow }
    includeSelectors: true

patches:
  - target: { kind: StatefulSet }
    patch: |-
      - { op: replace, path: /metadata/name, value: flow }
      - { op: replace, path: /spec/serviceName, value: flow }
      - { op: replace, path: /spec/template/spec/containers/0/args/1, value: flow }
      - { op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: flow }
      - { op: replace, path: /spec/template/spec/volumes/0/persistentVolumeClaim/claimName, value: flow-share }

images:
  - { name: cellwarden, newTag: 0.1.0 }
