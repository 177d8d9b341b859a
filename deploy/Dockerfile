# From the repository's root:
#   docker build --file deploy/Dockerfile --target cpu --tag shopper-ledger:cpu .
#   docker build --file deploy/Dockerfile --target cuda --tag shopper-ledger:cuda .
#
# Left alone, llama.cpp uses every instruction of the CPU that builds it, and dies on any other.
# GGML_NATIVE=OFF asks only for AVX2 on x86-64.

FROM python:3.11-slim-bookworm AS cpu-build
RUN apt-get update && apt-get install --yes --no-install-recommends build-essential git
RUN python3 -m venv /opt/venv
WORKDIR /src
# The long compile has a layer of its own, which a change to our code leaves in the cache.
COPY constraints.txt deploy/llama.cmake ./
ENV CMAKE_ARGS="-DCMAKE_PROJECT_INCLUDE=/src/llama.cmake -DGGML_NATIVE=OFF"
RUN /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt llama-cpp-python
COPY . .
RUN /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[registry]'

FROM nvidia/cuda:12.8.1-devel-ubuntu24.04 AS cuda-build
RUN apt-get update && apt-get install --yes --no-install-recommends \
    build-essential ca-certificates git python3-dev python3-venv
RUN python3 -m venv /opt/venv
WORKDIR /src
COPY constraints.txt deploy/llama.cmake ./
# A build sees no GPU. Unless they are named, llama.cpp leaves the T4, A100 and H100 to be compiled for by the
# driver at each pod's start. "-real" is machine code; "-virtual" is PTX, which also serves later cards.
ARG CUDA_ARCHITECTURES="50-virtual;61-virtual;70-virtual;75-real;80-real;86-real;89-real;90;120a-real"
# The driver's library is only there at run time, so the linker must do without it.
ENV CMAKE_ARGS="-DCMAKE_PROJECT_INCLUDE=/src/llama.cmake -DGGML_NATIVE=OFF -DGGML_CUDA=ON \
    -DCMAKE_CUDA_ARCHITECTURES=${CUDA_ARCHITECTURES} -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined"
RUN /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt llama-cpp-python
COPY . .
RUN /opt/venv/bin/pip install --no-cache-dir --constraint constraints.txt '.[registry]'

FROM nvidia/cuda:12.8.1-runtime-ubuntu24.04 AS cuda
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates libgomp1 python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /cache ledger \
    && install --directory --owner ledger --group ledger /cache
COPY --from=cuda-build /opt/venv /opt/venv
ENV PATH="/opt/venv/bin:$PATH" XDG_CACHE_HOME=/cache
USER 10001:10001
ENTRYPOINT ["shopper-ledger"]
CMD ["worker"]

# Last, so that it is what a build without --target gives.
FROM python:3.11-slim-bookworm AS cpu
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /cache ledger \
    && install --directory --owner ledger --group ledger /cache
COPY --from=cpu-build /opt/venv /opt/venv
ENV PATH="/opt/venv/bin:$PATH" XDG_CACHE_HOME=/cache
USER 10001:10001
ENTRYPOINT ["shopper-ledger"]
CMD ["worker"]
