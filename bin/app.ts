import { App } from 'aws-cdk-lib';
import { createApp } from '../lib/cdk/app.ts';
import { propsFromContext } from '../lib/cdk/props.ts';
import { UserError } from '../lib/model/errors.ts';

try {
  const context: unknown = new App({ autoSynth: false }).node.tryGetContext('setpoint');
  createApp({ props: propsFromContext(context) }).synth();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exit(1);
}
