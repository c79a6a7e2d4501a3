import type { TestProject } from 'vitest/node';
import startControlPlane from './start-control-plane.ts';

/** Most tests deploy by a plain upload and are about other things, so here only what destroys waits for approval. */
export default (project: TestProject) =>
  startControlPlane(project, {
    approval: 'destructive',
    terraformStates: ['s3://states-*/*'],
    // Only the tests of notices have such stacks.
    noticeRoutes: {
      routed: { stacks: ['routed-*'], severity: 'medium', emails: ['on-call@example.com'], webhook: true, chat: true },
    },
  });
