# One image for the trainer, which alone has torch, and one for every other service. Build them
# from the repository's root:
#   docker build -f deploy/Dockerfile -t cellwarden:0.1.0 .
#   docker build -f deploy/Dockerfile --build-arg EXTRAS=train -t cellwarden-trainer:0.1.0 .
FROM python:3.14-slim AS build
ARG EXTRAS=postgres
WORKDIR /src
COPY LICENSE README.md constraints.txt pyproject.toml ./
COPY shared shared
COPY services services
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/cellwarden \
    && /opt/cellwarden/bin/pip install -c constraints.txt ".[$EXTRAS]"

FROM python:3.14-slim
# A gateway's new volume takes its owner from this folder.
RUN useradd --uid 10001 --no-create-home --home-dir /tmp cellwarden \
    && install -d -o 10001 -m 700 /var/lib/cellwarden
COPY --from=build /opt/cellwarden /opt/cellwarden
ENV PATH=/opt/cellwarden/bin:$PATH \
    CELLWARDEN_HOST=0.0.0.0
USER 10001
# These load system libraries, and one that is missing must fail the build rather than a job.
RUN python -c "import cv2, imagecodecs, onnxruntime"
# The API, and each service's /metrics and /health.
EXPOSE 8420 9420
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9420/health')"]
ENTRYPOINT ["cellwarden"]
CMD ["serve", "api"]
