FROM python:3.11-slim

COPY pyproject.toml requirements.lock README.md /src/
COPY service /src/service
RUN pip install --no-cache-dir --constraint /src/requirements.lock '/src[postgres,sicd]' \
    && useradd --uid 10001 --create-home sarstream \
    && install --directory --owner sarstream --group root --mode 770 /data

USER 10001
ENV SARSTREAM_HOST=0.0.0.0 \
    SARSTREAM_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/tmp/numba
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=90s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
ENTRYPOINT ["sarstream"]
CMD ["serve"]
