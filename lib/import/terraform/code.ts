import type { Manifest } from '../../bundle/manifest.ts';
import { UserError } from '../../model/errors.ts';
import { asList, own } from '../../model/json.ts';
import { blockAddressOf, type TerraformCode } from '../../model/terraform-code.ts';
import type { Instance } from './state.ts';
import { TYPES } from './types.ts';

/** What is known of the configuration behind a state. */
export interface Code {
  blocks: TerraformCode;
  /** It is what an earlier import read, and the configuration may have come to set more since. */
  isRemembered?: boolean;
}

export function requireMatch(code: TerraformCode, instances: Instance[]): void {
  const managed = instances.filter(({ condition }) => condition !== 'data').map(({ address }) => address);
  if (managed.length === 0 || managed.some((address) => own(code, blockAddressOf(address)))) return;
  throw new UserError(
    `The source declares none of the state's resources, such as ${managed[0]}, so nothing was written. Give --source the folder of the root module.`,
  );
}

/** The blocks that bear on an import, as the manifest keeps them for the next. */
export function toRemember(code: TerraformCode, instances: Instance[]): NonNullable<Manifest['terraformCode']> {
  const blocks = new Map(instances.map(({ address, type }) => [blockAddressOf(address), asList(own(TYPES, type))]));
  return Object.fromEntries(
    [...blocks].flatMap(([address, rows]) => {
      const block = own(code, address);
      const hasInline = rows.some((row) => 'type' in row && row.inline);
      return block && (hasInline || (rows.length > 0 && block.ignores.length > 0)) ? [[address, block]] : [];
    }),
  );
}
