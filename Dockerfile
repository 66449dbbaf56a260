# One image for the watcher, the workers, the page and the command line.
FROM python:3.14-slim AS build
# A comma-separated list, such as "gpu".
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/indexer \
    && /opt/indexer/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}"

FROM python:3.14-slim
COPY --from=build /opt/indexer /opt/indexer
ENV PATH=/opt/indexer/bin:$PATH \
    INDEXER_HOME=/home/indexer/data \
    PYTHONUNBUFFERED=1
RUN useradd --create-home --uid 10001 indexer
USER 10001
WORKDIR /home/indexer

# The models are baked in, so that a container starts at once and needs no internet.
ARG ENCODER=static
ARG TEXT_LANGUAGE=en
RUN python -c "from indexer import Extractor; \
Extractor(encoder='$ENCODER', language='$TEXT_LANGUAGE', device='cpu').load()"

CMD ["celery", "-A", "workers", "worker"]
