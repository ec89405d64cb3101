FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/anchorline UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY . .
RUN uv sync --locked --no-dev --all-extras --no-editable

FROM python:3.13-slim
COPY --from=build /opt/anchorline /opt/anchorline
RUN useradd --uid 1000 --create-home anchorline && install -d -m 700 -o anchorline /data
ENV PATH=/opt/anchorline/bin:$PATH ANCHORLINE_HOME=/data PYTHONUNBUFFERED=1
USER anchorline
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["anchorline", "serve", "--host", "0.0.0.0", "--port", "8000"]
