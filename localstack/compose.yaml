# LocalStack under Docker, in place of the MiniStack that `setpoint local up` installs.
# NOT RUN HERE: this file and the steps below have never been tried against LocalStack.
#
# LocalStack alone puts no CloudTrail events on the bus, so only sweeps would find drift. For events, put the
# proxy in front of it. The proxy still needs Python, for botocore's API descriptions.
#
#   docker compose -f localstack/compose.yaml up -d
#   node dist/local-daemon.js --port 4566 --upstream http://127.0.0.1:4567 &
#   npm exec --no -- setpoint local up
#
# Known limits of that arrangement:
# - Lambda containers call LocalStack directly, so their calls raise no events and meet no faults.
# - Callers are whoever LocalStack's STS says they are: the key `alice` is the account's root.
# - No event arrives if LocalStack refuses `aws.*` sources in PutEvents, as AWS does. The proxy then logs why.
services:
  localstack:
    image: localstack/localstack:${LOCALSTACK_VERSION:-latest}
    ports:
      - 127.0.0.1:4567:4566
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      # Queue URLs then name the proxy.
      LOCALSTACK_HOST: 127.0.0.1:4566
      SQS_ENDPOINT_STRATEGY: "off"
    volumes:
      # LocalStack runs each Lambda in a container of its own.
      - /var/run/docker.sock:/var/run/docker.sock
