import { hasCode, isDenied, tolerate } from '../../aws/errors.ts';
import { allPages } from '../../aws/paging.ts';
import { type Aws, accessTo, lazyClient } from '../../aws/session.ts';
import { canBeAllowed, whyWithheld } from '../../catalog/permissions.ts';
import { serviceOf } from '../../catalog/services.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';

export const cloudControlClient = lazyClient(async () => (await import('@aws-sdk/client-cloudcontrol')).CloudControl);

/** A resource under the identifier that Cloud Control gives it. */
export interface Found {
  id: string;
  live: Properties;
}

/** The catalog holds the types of all regions, and each region has only some of them and of their handlers. */
export async function ifOffered<Answer>(aws: Aws, verb: string, type: string, call: Promise<Answer>): Promise<Answer> {
  try {
    return await call;
  } catch (error) {
    if (!hasCode(error, ['TypeNotFoundException', 'UnsupportedActionException'])) throw error;
    const message = `Cloud Control cannot ${verb} ${type} in ${aws.region}: AWS does not support that there`;
    throw new UserError(message, { cause: error });
  }
}

/** A denial that is the install's own choice says so, or someone would search their policies for it. */
function explained(type: string, error: Error): never {
  const why = isDenied(error) && whyWithheld(type, 'read');
  if (!why) throw error;
  const advice = canBeAllowed(type) ? `. To allow that, add '${serviceOf(type)}' to the genericWrites prop` : '';
  const message = `${error.message}. By default Setpoint may not read ${type}, since ${why}${advice}`;
  // A failed call's message is read-only.
  throw Object.create(error, { message: { value: message } });
}

/** Undefined when nothing has this identifier. */
export async function getResource(aws: Aws, TypeName: string, Identifier: string): Promise<Found | undefined> {
  const call = (await cloudControlClient(accessTo(aws, 'read', TypeName))).getResource({ TypeName, Identifier });
  const answer = await tolerate('ResourceNotFoundException', ifOffered(aws, 'read', TypeName, call)).catch((error) =>
    explained(TypeName, error),
  );
  if (!answer) return undefined;
  const { Identifier: id = Identifier, Properties: text } = answer.ResourceDescription ?? {};
  if (!text) throw new Error(`CloudControl GetResource gave no properties for ${TypeName} ${Identifier}`);
  return { id, live: JSON.parse(text) };
}

/** Only the identifiers: a listing holds some of each resource's properties, or none, and does not say which. */
export async function listIdentifiers(aws: Aws, TypeName: string, parent?: Properties): Promise<string[]> {
  const cloudControl = await cloudControlClient(accessTo(aws, 'list', TypeName));
  const ResourceModel = parent && JSON.stringify(parent);
  const listing = allPages(
    (NextToken?: string) => cloudControl.listResources({ TypeName, ResourceModel, NextToken }),
    (page) => [page.ResourceDescriptions, page.NextToken],
  );
  const listed = await ifOffered(aws, 'list', TypeName, listing);
  return [...new Set(listed.flatMap(({ Identifier }) => Identifier ?? []))];
}
