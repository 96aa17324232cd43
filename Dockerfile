FROM python:3.12-slim
WORKDIR /app
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
ARG EXTRAS=s3
RUN pip install --no-cache-dir -c requirements.txt ".[$EXTRAS]" \
    && useradd --create-home graphium \
    && install -d -o graphium /data /files
USER graphium
ENV GRAPHIUM_ROOT=/data GRAPHIUM_FILES=/files HF_HOME=/data/models
EXPOSE 8000
ENTRYPOINT ["graphium"]
CMD ["serve", "--host", "0.0.0.0"]
