import { describe, expect, it } from 'vitest';
import { membersOf, updateFor } from '../../lib/model/update.ts';
import { rules, tags } from './diff-example.ts';

const update = (desired, live, options = {}) => updateFor(rules, { desired, live }, options);

describe('the target', () => {
  it('has what is desired where it differs, what is live elsewhere, and what cannot be read', () => {
    const { changed, target } = update(
      { Size: 5, Note: 'same', Password: 'x' },
      { Size: 9, Note: 'same', Tier: 'large' },
    );
    expect(changed).toEqual(new Set(['Size']));
    expect(target).toEqual({ Size: 5, Note: 'same', Tier: 'large', Password: 'x' });
  });

  it('has the default of a dropped property, or nothing', () => {
    const previous = { Size: 5, Note: 'old' };
    const { changed, target } = update({}, previous, { previous });
    expect(changed).toEqual(new Set(['Size', 'Note']));
    expect(target).toEqual({ Size: 30 });
  });

  it.each([
    [
      'a map',
      { Variables: { A: '1', B: '1' } },
      { Variables: { A: '2', B: '2' } },
      ['Variables', 'A'],
      { Variables: { A: '2', B: '1' } },
    ],
    [
      'live JSON text',
      { Document: { a: 1, b: 1 } },
      { Document: '{"a":2,"b":2}' },
      ['Document', 'a'],
      { Document: { a: 2, b: 1 } },
    ],
    [
      'declared JSON text',
      { Document: '{"a":1,"b":1}' },
      { Document: { a: 2, b: 2 } },
      ['Document', 'a'],
      { Document: { a: 2, b: 1 } },
    ],
    [
      'an undeclared property',
      {},
      { Blocks: { Reads: false, Writes: false } },
      ['Blocks', 'Reads'],
      { Blocks: { Reads: false, Writes: true } },
    ],
  ])('does not overwrite a kept member of %s', (_title, desired, live, path, target) => {
    expect(update(desired, live, { keep: [path] }).target).toEqual(target);
  });
});

it("sets and removes its own tags, and carries other people's", () => {
  const live = { Tags: tags({ Team: 'other', Same: '1', Old: '1', Cost: '7', Kept: '2' }) };
  const options = { previous: { Tags: { Old: '1' } }, keep: [['Tags', 'Kept']] };
  expect(update({ Tags: tags({ Team: 'shop', Same: '1', Kept: '1' }) }, live, options).tags).toEqual({
    set: { Team: 'shop' },
    remove: ['Old'],
    all: { Team: 'shop', Same: '1', Cost: '7', Kept: '2' },
  });
});

it("never takes away a sibling's member", () => {
  const claims = [{ property: 'Members', member: 'theirs' }];
  const planned = update({ Members: ['ours'] }, { Members: ['theirs', 'intruder'] }, { claims });
  expect(membersOf(planned, 'Members')).toEqual({ missing: ['ours'], extra: ['intruder'] });
  expect(membersOf(planned, 'Layers')).toEqual({ missing: [], extra: [] });
});
