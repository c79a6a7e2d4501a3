import { NotYet } from '../../aws/errors.ts';
import type { Subject } from '../../drivers/shared/provider.ts';
import type { Baseline } from '../../model/baseline.ts';
import { UserError } from '../../model/errors.ts';
import type { Properties } from '../../model/json.ts';
import type { Permit } from '../../model/permit.ts';
import type { Declaration, Observed } from '../../model/resource-record.ts';
import type { Update } from '../../model/update.ts';
import type { Driver, Engine } from '../engine.ts';
import type { Context } from './compare.ts';
import type { RecordWriter } from './lease.ts';

// What the gate is asked, and how it refuses.

/** Live state is no longer what the rule, the alert or the plan went by. Nothing was written. */
export class Moved extends UserError {}

/** Nothing may be written in the stack just now. */
export class Stopped extends NotYet {}

/** The resource that a write is about, as a read under its lease has shown it. Only `readForWrite` makes one. */
export interface Target {
  /** The recorded resource itself, one that it has replaced, or one that must be absent and has no record. */
  of: 'record' | 'leftover' | 'absent';
  writer: RecordWriter;
  /** The owner of the lease under which it was read. */
  lease?: string;
  driver: Driver;
  subject: Subject;
  /** What is on record of its incarnation and its hosts. */
  recorded: Observed;
  live?: Properties;
  context: Context;
}

interface Common {
  permit: Permit;
  /** Records why it is written. It is called once every check has passed, before anything is sent. */
  begin?(): Promise<void>;
  /** Called for each write that AWS accepts. */
  onWrite?(): void;
}

export interface CreateRequest extends Common {
  verb: 'create';
  /** A replacement can be of another type than its target. */
  driver: Driver;
  desired: Properties;
  declared: Declaration;
  generatedName?: string;
  /** What becomes of the target, if that exists. */
  old?: 'deleted later' | 'left running';
}

export interface UpdateRequest extends Common {
  verb: 'update';
  /** What the target's `subject` wants, where a rollout brings that. Until it is confirmed, it is in doubt. */
  declared?: Declaration;
  /** Where a heal may put undeclared settings back to. */
  baseline?: Baseline;
  /** The paths to leave as they are. */
  keep: string[][];
  /** The digests of the members to leave as they are, in lists that it writes. */
  spared?: string[];
  /** An earlier turn has written it, so what cannot be read back need not be written again. */
  written?: boolean;
}

export interface DeleteRequest extends Common {
  verb: 'delete';
}

export type WriteRequest = CreateRequest | UpdateRequest | DeleteRequest;

/** What the gate hands to a verb once the checks that all three share have passed. */
export interface Passage extends Target {
  engine: Engine;
  send: {
    create(driver: Driver, desired: Properties, token: string): Promise<string>;
    update(driver: Driver, id: string, update: Update): Promise<void>;
    delete(driver: Driver, subject: Subject): Promise<void>;
  };
  /** Whether anything can have reached AWS, given the error that has ended the attempt. */
  mayHaveWritten(error: unknown): boolean;
}

export interface Written {
  /** The read-back. Left out after a delete. */
  live?: Properties;
  /** Why what was to be deleted has been left alone. */
  spared?: string;
}
