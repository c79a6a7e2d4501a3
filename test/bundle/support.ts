import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { onTestFinished } from 'vitest';
import { BundleError, defineStack, type Lookups, openBundle, validateBundle } from '../../lib/bundle/index.ts';

export type Files = Record<string, string | Uint8Array>;

export const SCOPE = { partition: 'aws', account: '111122223333', region: 'eu-west-1' };

export const QUEUE = 'Resources:\n  Queue:\n    Type: AWS::SQS::Queue\n';

export const zip = (files: Files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])));

/** A bare template, or a zip of files. */
export const bundleOf = (input: string | Files) =>
  typeof input === 'string' ? openBundle(Buffer.from(input), 'template.yaml') : openBundle(zip(input), 'shop.zip');

export function folderOf(files: Files) {
  const parent = mkdtempSync(join(tmpdir(), 'bundle-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const folder = join(parent, 'shop');
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

const emptyAccount: Lookups = {
  ssmParameter: async () => undefined,
  secret: async () => undefined,
  availabilityZones: async () => ['eu-west-1a', 'eu-west-1b'],
  exportedValue: async () => undefined,
};

type Options = { stack?: string; parameters?: Record<string, string>; lookups?: Partial<Lookups> };

export const defineBundle = (bundle, { lookups, ...options }: Options = {}) =>
  defineStack(bundle, {
    stack: 'shop/prod',
    scope: SCOPE,
    assetBucket: 'our-bucket',
    lookups: { ...emptyAccount, ...lookups },
    ...options,
  });

export const define = async (input: string | Files, options?: Options) => defineBundle(bundleOf(input), options);

/** `Ref` gives `<Queue>`, and `GetAtt` `<Queue.Arn>`. */
export const named = (logicalId: string, attribute?: string) =>
  `<${attribute ? `${logicalId}.${attribute}` : logicalId}>`;

export const propertiesOf = (stack, references = named) =>
  Object.fromEntries(stack.resources.map((resource) => [resource.logicalId, resource.resolve(references)]));

export const dependenciesOf = ({ resources }) =>
  Object.fromEntries(resources.map(({ logicalId, dependsOn }) => [logicalId, dependsOn]));

/** The lines of the `BundleError` that the work ends in. */
export async function refusal(work: () => unknown) {
  try {
    await work();
  } catch (error) {
    if (error instanceof BundleError) return error.message.split('\n');
    throw error;
  }
  throw new Error('it was not refused');
}

export const problemsIn = async (input: string | Files, options = {}) =>
  (await validateBundle(bundleOf(input), options)).map(({ file, line, message }) => `${file}:${line}: ${message}`);

export const ssmParameter = (value: string, name = 'Setting') =>
  `  ${name}:\n    Type: AWS::SSM::Parameter\n    Properties:\n      Type: String\n      Value: ${value}\n`;
