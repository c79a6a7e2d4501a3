import { createProgram, nameInCalls } from './program.ts';

// The SDK's notice about future Node.js versions is for its users, not for ours.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A reader that has had enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

export async function main(): Promise<void> {
  const [first, ...words] = process.argv.slice(2);
  // A line that is still being typed would not parse.
  if (first === '__complete') {
    nameInCalls('completion');
    await (await import('../completion/complete.ts')).complete(words);
  } else await createProgram(async (...parsed) => (await import('./run.ts')).run(...parsed)).parseAsync();
}
