import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** With no earlier run to go by, Vitest starts the largest files first. These are short to read, and long to run. */
const LONGEST = [
  'simulation/simulation',
  'cdk/nag',
  'catalog/baseline',
  'model/properties',
  'e2e/notices',
  'e2e/defaults/tutorials',
].map((name) => `/test/${name}.test.ts`);

/** Keeps a long file from running by itself at the end. Projects stay together, since a worker serves only one. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    const projects = [...new Set(sorted.map(({ project }) => project))];
    const rank = ({ moduleId }: TestSpecification) => Number(!LONGEST.some((name) => moduleId.endsWith(name)));
    return sorted.sort((a, b) => projects.indexOf(a.project) - projects.indexOf(b.project) || rank(a) - rank(b));
  }
}
