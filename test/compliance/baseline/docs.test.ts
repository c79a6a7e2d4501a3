import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { PAGE, withFreshTables } from '../../../scripts/baseline-reference/page.ts';

it('has the tables that the pack gives: if not, run `npm run docs:baseline`', () => {
  const page = readFileSync(new URL(`../../../${PAGE}`, import.meta.url), 'utf8');
  expect(page).toBe(withFreshTables(page));
});
