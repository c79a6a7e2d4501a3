import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';

/** A stream of numbers that its seed fixes. */
export class Random {
  private state: number;

  constructor(seed: number, purpose: string) {
    this.state = crypto.createHash('sha256').update(`${purpose} ${seed}`).digest().readInt32LE();
  }

  /** From 0 up to 1. A counter, put through MurmurHash3's finalizer. */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  chance(share: number): boolean {
    return this.next() < share;
  }

  pick<Member>(members: readonly Member[]): Member {
    return members[this.between(0, members.length - 1)] as Member;
  }
}

/** Has the ids and the jitter that the engine takes from Node come from `random`, for the rest of the process. */
export function seedNode(random: Random): void {
  source = random;
  if (crypto.randomUUID === seeded.randomUUID) return;
  Object.assign(crypto, seeded);
  syncBuiltinESMExports();
  Math.random = () => source.next();
}

let source: Random;

const word = (): string => (2 ** 32 + source.between(0, 2 ** 32 - 1)).toString(16).slice(1);

const seeded = {
  randomUUID: (): string => `${word()}-0000-4000-8000-0000${word()}`,
  randomBytes: (size: number): Buffer => Buffer.from(Array.from({ length: size }, () => source.between(0, 255))),
};
