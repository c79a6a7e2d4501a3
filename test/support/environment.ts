import { inject } from 'vitest';

// No test may find real credentials or a real endpoint. Unit tests get a loopback port that nothing listens on.
for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
// Nothing here speaks TLS, and loading certificates would slow the start of every command that a test runs.
delete process.env.NODE_EXTRA_CA_CERTS;
Object.assign(process.env, {
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  CHECKPOINT_DISABLE: '1',
  ...inject('cloudEnvironment'),
});
