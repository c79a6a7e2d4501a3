import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { NAME_PATTERN } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import type { Result } from '../output.ts';

const TEMPLATE = `Parameters:
  BucketName:
    Type: String
    Description: On real AWS this name must be free in every account. Give yours with -p BucketName=NAME.
    Default: my-first-bucket

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      BucketName: !Ref BucketName
      VersioningConfiguration:
        Status: Enabled

Outputs:
  BucketArn:
    Value: !GetAtt Bucket.Arn
`;

const manifestFor = (name: string): string => `name: ${/^[a-z]/i.test(name) ? name : `"${name}"`}
template: template.yaml
drift:
  default: heal # or ask, report, ignore
sweep: 1h
`;

export async function init(folder: string = '.'): Promise<Result> {
  const suggested = basename(resolve(folder)).replace(/[^\w.-]+/g, '-');
  const name = NAME_PATTERN.test(suggested) ? suggested : 'my-stack';
  const contents = { [join(folder, 'setpoint.yaml')]: manifestFor(name), [join(folder, 'template.yaml')]: TEMPLATE };
  const files = Object.keys(contents);
  const existing = files.find((file) => existsSync(file));
  if (existing) throw new UserError(`${existing} exists already, so nothing was written. Choose another folder.`);
  await mkdir(folder, { recursive: true });
  for (const [file, content] of Object.entries(contents)) await writeFile(file, content, { flag: 'wx' });
  return { json: { name, files }, text: `Wrote ${files.join(' and ')}.\nNext: setpoint plan ${folder}` };
}
