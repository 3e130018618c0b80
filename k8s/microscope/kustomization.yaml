# Needs a Secret and a claim for the microscope's share; docs/deployment.md has the commands.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - ../gateway

labels:
  - pairs: { app.kubernetes.io/name: microscope }
    includeSelectors: true

patches:
  - target: { kind: StatefulSet }
    patch: |-
      - { op: replace, path: /metadata/name, value: microscope }
      - { op: replace, path: /spec/serviceName, value: microscope }
      - { op: replace, path: /spec/template/spec/containers/0/args/1, value: microscope }
      - { op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: microscope }
      - { op: replace, path: /spec/template/spec/volumes/0/persistentVolumeClaim/claimName, value: microscope-share }

images:
  - { name: cellwarden, newTag: 0.1.0 }
