// What CloudFormation has told of a deployed stack. `guard cloudformation` puts it in the manifest that it makes.
import * as z from 'zod/mini';
import { expects, listOf, named, section, text } from './fields.ts';

/** The keys of a manifest that are still the user's to give. */
export const GUARD_SETTINGS = ['drift', 'deployers', 'alerts', 'sweep', 'compliance'] as const;

const texts = named(z.string(expects('text')));

const deployedStack = section({
  /** The logical ids that lead to it, as `Network.Subnets`. The root's is empty. */
  path: z.string(expects('a logical id')),
  template: text('a path'),
  name: text("a stack's name"),
  id: text("a stack's ARN"),
  /** As they were resolved. One that is masked is left out. */
  parameters: texts,
  notificationArns: listOf(text('an ARN')),
  /** The physical id of each resource that exists, which is also what `Ref` gave. */
  resources: texts,
});

export const deployedSection = section({
  stacks: listOf(deployedStack),
  exports: texts,
  /** The resources to pass over, each with the reason. */
  unchecked: texts,
  /** Those of them whose read has failed. */
  failed: z.optional(listOf(text('a logical id'))),
  /** By resource, the texts that CloudFormation shows with question marks, as they were deployed. */
  originals: z.optional(named(listOf(text('text')))),
});

export type Deployed = z.output<typeof deployedSection>;
export type DeployedStack = z.output<typeof deployedStack>;
