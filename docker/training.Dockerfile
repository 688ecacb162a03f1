# torch with CUDA, MuJoCo and Isaac Lab's Newton backend, as `./bfm` sets them up.
FROM python:3.11-slim-bookworm

WORKDIR /opt/bfm
COPY . .
RUN PIP_NO_CACHE_DIR=1 ./bfm train track --sim isaaclab --print-config \
 && useradd --create-home --uid 1000 trainer

ENV BFM_HOME=/home/trainer/.cache/bfm
USER 1000
WORKDIR /home/trainer
ENTRYPOINT ["/opt/bfm/bfm"]
CMD ["train", "--help"]
