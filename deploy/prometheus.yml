# What Prometheus scrapes under Docker Compose.
global:
  scrape_interval: 15s

scrape_configs:
  # A service's name resolves to each of its containers, so --scale needs no change here.
  - job_name: api
    dns_sd_configs: [{ names: [api], type: A, port: 9420 }]
  - job_name: fitter
    dns_sd_configs: [{ names: [fitter], type: A, port: 9420 }]
  - job_name: segmenter
    dns_sd_configs: [{ names: [segmenter], type: A, port: 9420 }]
  - job_name: trainer
    dns_sd_configs: [{ names: [trainer], type: A, port: 9420 }]
  - job_name: inference
    dns_sd_configs: [{ names: [inference], type: A, port: 9420 }]
  - job_name: chip-scanner
    dns_sd_configs: [{ names: [chip-scanner], type: A, port: 9420 }]
  - job_name: flow
    dns_sd_configs: [{ names: [flow], type: A, port: 9420 }]
  - job_name: microscope
    dns_sd_configs: [{ names: [microscope], type: A, port: 9420 }]
  - job_name: printer
    dns_sd_configs: [{ names: [printer], type: A, port: 9420 }]
  - job_name: rabbitmq
    metrics_path: /metrics/per-object
    static_configs: [{ targets: ["rabbitmq:15692"] }]
  - job_name: minio
    metrics_path: /minio/v2/metrics/node
    static_configs: [{ targets: ["minio:9000"] }]
  - job_name: prometheus
    static_configs: [{ targets: ["localhost:9090"] }]
