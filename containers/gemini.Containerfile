# podman build --file containers/gemini.Containerfile --build-arg VERSION=X.Y.Z --tag gemini:X.Y.Z containers
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

# python3 runs the forwarder to the gateway. Add what your cases' setups and checks need.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git procps python3 ripgrep \
    && rm -rf /var/lib/apt/lists/*

ARG VERSION
RUN npm install --global "@google/gemini-cli@${VERSION:?pass --build-arg VERSION=X.Y.Z}" \
    && npm cache clean --force \
    && gemini --version

USER node
