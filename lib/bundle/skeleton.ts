import { Document, isMap, parseDocument } from 'yaml';
import type { Bundle } from './bundle.ts';
import { decodeLoosely } from './syntax/text.ts';

/** What the next import needs of a bundle that an import has written. It has no property and no parameter's value. */
export interface Skeleton {
  manifest?: string;
  /** The importer's heading, and each resource's type and place in the Terraform state. */
  template: string;
}

export const IMPORT_HEADING: RegExp = /^# Written by `setpoint import (terraform|live)`/m;

/** Undefined unless an import has written the bundle. */
export function skeletonOf({ files, manifest, template }: Bundle): Skeleton | undefined {
  const [inManifest, inTemplate] = [manifest, template].map((path) => {
    const file = files.get(path ?? '');
    return file && decodeLoosely(file.bytes);
  });
  const [heading] = IMPORT_HEADING.exec(inTemplate ?? '') ?? [];
  if (!inTemplate || !heading) return undefined;
  return {
    manifest: inManifest && withoutParameters(inManifest),
    template: `${heading}\n${withoutProperties(inTemplate)}`,
  };
}

function withoutParameters(manifest: string): string {
  const document = parseDocument(manifest, { schema: 'failsafe', uniqueKeys: false });
  const environments = document.get('environments');
  const listed = isMap(environments) ? environments.items : [];
  const removed = listed.filter(({ value }) => isMap(value) && value.delete('parameters'));
  return removed.length > 0 ? document.toString({ lineWidth: 0 }) : manifest;
}

function withoutProperties(template: string): string {
  const resources = parseDocument(template, { logLevel: 'error', uniqueKeys: false }).get('Resources');
  const entries = (isMap(resources) ? resources.items : []).flatMap(({ key, value }) => {
    if (!isMap(value)) return [];
    const Metadata = {
      Terraform: value.getIn(['Metadata', 'Terraform']),
      Inline: value.getIn(['Metadata', 'Inline']),
    };
    return [[String(key), { Type: value.get('Type'), Metadata }]];
  });
  return new Document({ Resources: Object.fromEntries(entries) }).toString();
}
