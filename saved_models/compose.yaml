# TF Serving for the models in this folder: docker compose -f saved_models/compose.yaml up
services:
  serving:
    image: tensorflow/serving:${TF_SERVING_TAG:-2.21.0}
    # The image's entry point sets the ports, and appends these flags.
    command:
      - --model_config_file=/models/models.config
      - --model_config_file_poll_wait_seconds=30
      - --enable_batching=true
      - --batching_parameters_file=/models/batching.config
    # The server asks for no credentials, so only this machine reaches it by default.
    ports:
      - "${GZSL_BIND:-127.0.0.1}:8500:8500" # gRPC
      - "${GZSL_BIND:-127.0.0.1}:8501:8501" # REST
    volumes:
      - .:/models:ro
