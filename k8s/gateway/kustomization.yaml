# What a gateway is. An overlay, such as ../flow, gives it its name.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - gateway.yaml

labels:
  - pairs: { app.kubernetes.io/part-of: cellwarden }
    includeTemplates: true
