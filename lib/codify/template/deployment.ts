import type { Scope } from '../../model/address.ts';
import type { References } from '../../model/definition.ts';
import type { Following } from '../../model/records.ts';

/** What the ledger and the user tell of the stack that a template was deployed as. */
export interface Deployment {
  stack: string;
  scope: Scope;
  /** CloudFormation deploys it, and so has the values of its parameters. */
  follows?: Pick<Following, 'id' | 'name'>;
  /** What `Ref` and `Fn::GetAtt` give now. */
  references: References;
  /** The `-p` values, and the `--name`, that it was deployed with. */
  parameters?: Record<string, string>;
  name?: string;
  /** The main template or the manifest, if the folder alone does not tell which that is. */
  entry?: string;
}
