FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 RELABEL_DATA_DIR=/data
WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY pyproject.toml README.md ./
COPY relabel relabel
COPY backend backend
# ".[embeddings]" adds pretrained models.
ARG PACKAGE=.
RUN pip install -c requirements.txt "$PACKAGE" && useradd --uid 1000 --create-home relabel && install -d -m 700 -o relabel /data

USER relabel
WORKDIR /data
VOLUME /data
EXPOSE 9090
CMD ["relabel", "serve", "--host", "0.0.0.0"]
