import type { Aws } from '../../aws/session.ts';
import type { TrailEvent } from '../../model/cloudtrail.ts';
import type { ConfigurationItem } from '../../model/compliance.ts';
import type { Json, Properties } from '../../model/json.ts';

/** One resource, as the listing of its kind shows it. */
export interface Listed {
  /** The physical id, as its provider and the ledger spell it. */
  id: string;
  name?: string;
  createdAt?: string;
  /** AWS made it by itself. Controls may check it, but it is never listed as unmanaged. */
  isDefault?: true;
  /** Given when the listing holds all that controls look at, which saves a read. No other rule judges what is listed. */
  live?: Properties;
}

/**
 * Something that no property says. The outer call reads what many resources share, and the inner one answers for each.
 * Either may throw, which makes the fact unknown. Undefined is for a resource that it does not apply to.
 */
export type Fact = (
  aws: Aws,
  items: ConfigurationItem[],
) => Promise<(item: ConfigurationItem) => Promise<Json | undefined> | Json | undefined>;

/** A type whose resources can be found without knowing their ids. */
export interface Kind {
  type: string;
  /** It lists the same resources in every region. */
  global?: true;
  /** The IAM actions behind its listing and its facts, beyond its provider's reads. */
  actions: string[];
  /** CloudTrail's names for the calls that create one. */
  createdBy: string[];
  /** Where those calls also update, and their events show which they did. */
  isCreation?(event: TrailEvent): boolean;
  /** It is a setting of the account, not a resource: rules check it, but it is never listed as unmanaged. */
  isSetting?: true;
  /** All of them, or it throws. A kind that has no provider gives `live` for each. */
  list(aws: Aws): Promise<Listed[]>;
  facts?: Record<string, Fact>;
}

/** Leaves out what AWS left out. */
export function entry(
  id: string | undefined,
  { name, created, isDefault, live }: { name?: string; created?: Date; isDefault?: boolean; live?: Properties } = {},
): Listed {
  if (!id) throw new Error('AWS listed a resource without its id');
  return {
    id,
    ...(name && { name }),
    ...(created && { createdAt: created.toISOString() }),
    ...(isDefault && { isDefault }),
    ...(live && { live }),
  };
}

/** A fact that is the same for every resource. */
export const accountWide =
  (read: (aws: Aws) => Promise<Json | undefined>): Fact =>
  async (aws) => {
    const value = await read(aws);
    return () => value;
  };
