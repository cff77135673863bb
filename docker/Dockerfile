# From the repository's root: docker build --file docker/Dockerfile --target cpu|cuda .

FROM python:3.14-slim-trixie AS python
ENV PATH=/opt/fissura/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

FROM node:26-trixie-slim AS node

FROM python AS wheel
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libatomic1 \
    && ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM python AS base
# The wheels of GDAL link to the system's libexpat.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/fissura fissura \
    && python -m venv /opt/fissura
COPY requirements.lock /opt/fissura/requirements.lock
ENV PIP_CONSTRAINT=/opt/fissura/requirements.lock FISSURA_HOME=/var/lib/fissura PYTHONUNBUFFERED=1
VOLUME /var/lib/fissura
WORKDIR /var/lib/fissura
ENTRYPOINT ["fissura"]

# PyTorch's default build brings the CUDA libraries, and the container toolkit adds the driver.
FROM base AS cuda
RUN pip install torch && python -c "import torch; assert torch.version.cuda"
RUN --mount=from=wheel,source=/wheels,target=/wheels pip install /wheels/*.whl
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
HEALTHCHECK --interval=60s --timeout=30s --start-period=5m CMD ["fissura", "worker", "--check"]
CMD ["worker", "--gpu", "0", "--queues", "assess", "train"]

FROM base AS cpu
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
RUN --mount=from=wheel,source=/wheels,target=/wheels pip install /wheels/*.whl
USER 10001
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0"]
