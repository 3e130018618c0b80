apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: rabbitmq
spec:
  secretTargetRef:
    - { parameter: host, name: cellwarden, key: KEDA_BROKER_URL }
