// `npm start`: sets up a local cloud, and shows Setpoint at work in it.
import { parseArgs } from 'node:util';
import { messageOf, UserError } from '../../lib/model/errors.ts';
import { startCloud } from '../../localstack/lifecycle.ts';
import { stage } from './stage.ts';
import { tellStory } from './story.ts';

const DEFAULT_PORT = '4566';

try {
  const { port } = parseArgs({ options: { port: { type: 'string', default: DEFAULT_PORT } } }).values;
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65_535) {
    throw new UserError('--port must be a whole number from 1 to 65535.');
  }
  const began = Date.now();
  const { environment } = await startCloud({ port: Number(port), progress: (message) => console.log(`${message}…`) });
  const show = stage(environment);
  show.done(`A local cloud with Setpoint in it runs at ${environment.AWS_ENDPOINT_URL}`, began);
  await tellStory(show, port === DEFAULT_PORT ? '' : ` --port ${port}`);
} catch (error) {
  console.error(`Error: ${messageOf(error).replace('with --port.', 'with "npm start -- --port N".')}`);
  process.exitCode = 1;
}
