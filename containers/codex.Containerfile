# podman build --file containers/codex.Containerfile --build-arg VERSION=X.Y.Z --tag codex:X.Y.Z containers
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

# python3 runs the forwarder to the gateway. Add what your cases' setups and checks need.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git procps python3 ripgrep \
    && rm -rf /var/lib/apt/lists/*

ARG VERSION
RUN npm install --global "@openai/codex@${VERSION:?pass --build-arg VERSION=X.Y.Z}" \
    && npm cache clean --force \
    && codex --version

USER node
