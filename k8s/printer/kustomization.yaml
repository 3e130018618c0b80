# Needs a Secret, a ConfigMap, and a device plugin on the printer's node: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cellwarden

resources:
  - ../gateway

labels:
  - pairs: { app.kubernetes.io/name: printer }
    includeSelectors: true

patches:
  - target: { kind: StatefulSet }
    patch: |-
      - { op: replace, path: /metadata/name, value: printer }
      - { op: replace, path: /spec/serviceName, value: printer }
      # A new image must not restart the gateway while a lid is out: delete the pod when it is idle.
      - { op: add, path: /spec/updateStrategy, value: { type: OnDelete } }
      - { op: add, path: /spec/template/spec/nodeSelector, value: { cellwarden/printer: "true" } }
      - { op: add, path: /spec/template/spec/securityContext/supplementalGroups, value: [20, 44] }
      - { op: replace, path: /spec/template/spec/volumes/0, value: { name: setup, configMap: { name: printer } } }
      - { op: remove, path: /spec/template/spec/containers/0/volumeMounts/0 }
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: { name: setup, mountPath: /var/lib/cellwarden/printer.json, subPath: printer.json }
      - { op: replace, path: /spec/template/spec/containers/0/args/1, value: printer }
      - { op: replace, path: /spec/template/spec/containers/0/envFrom/0/secretRef/name, value: printer }
      - op: replace
        path: /spec/template/spec/containers/0/env/1
        value: { name: CELLWARDEN_PRINTER, value: /var/lib/cellwarden }
      # A plugin hands over these two devices alone, where a host path would need a privileged pod.
      - op: replace
        path: /spec/template/spec/containers/0/resources/limits
        value: { memory: 2Gi, devic.es/serial: 1, devic.es/video: 1 }

images:
  - { name: cellwarden, newTag: 0.1.0 }
