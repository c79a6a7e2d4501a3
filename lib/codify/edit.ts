import type { Change } from '../model/change.ts';
import type { Properties } from '../model/json.ts';
import type { Origin } from '../model/origin.ts';

/** One resource's values that are to be written down in its source. */
export interface Wanted {
  address: string;
  logicalId: string;
  type: string;
  id?: string;
  origin?: Origin;
  /**
   * In each, `desired` is what the source is expected to say now, and `actual` is what it should say. One that is
   * `undeclared` is not in the source, and its `desired` is the baseline. None is of a secret property, and none has a
   * digest in place of a value that is to be written.
   */
  changes: Change[];
  /** The properties as they were deployed, without any value that has been accepted since. */
  declared: Properties;
  /** The properties as they should be, without what siblings declare. Only the paths of `changes` are to be written. */
  live: Properties;
  /** The top-level properties that hold digests in place of their values. */
  secret: string[];
  /** The values are those that a finding asks for, so AWS does not have them yet. */
  isFix?: boolean;
  /** By accepted property, a digest of what was deployed, where `declared` may not have just that. */
  digests?: Record<string, string>;
}

/** Replaces the text from `start` up to `end`. */
export interface Edit {
  /** Relative to the source folder, with forward slashes. */
  path: string;
  /** Offsets into the text that `readSource` gives: it has no byte order mark, and its line ends are the file's own. */
  start: number;
  end: number;
  /** It is written as it is, so its line ends must be the file's. */
  text: string;
}

/** What a person has to edit. */
export interface Manual {
  address: string;
  /** `storage.yaml:14`, or a construct's path. */
  where: string;
  /** Whole sentences: the property, its value unless that is secret, and why no edit is certain. */
  why: string;
}

/** Edits do not overlap. Several that insert at one offset go in in their order here. */
export interface Edits {
  edits: Edit[];
  manual: Manual[];
  /** What a reviewer should know of the edits, in whole sentences. */
  notes?: string[];
  /** Where a property is declared, or else its resource, for what no editor is asked to write. */
  whereIs?(path: string[]): string;
}

/**
 * Reads the source and writes nothing. A value that the source already has gives neither an edit nor a manual step.
 * It throws a `UserError` for a source that cannot be read.
 */
export type Editor = (sourceDir: string, wanted: Wanted) => Promise<Edits>;
