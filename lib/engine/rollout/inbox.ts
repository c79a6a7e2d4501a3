import { DEFAULT_ENVIRONMENT, NAME_PATTERN } from '../../model/address.ts';
import { DAY_MS } from '../../model/duration.ts';
import { digestOf } from '../../model/json.ts';
import type { RolloutRequest } from '../../model/records.ts';
import { INBOX, type Upload } from '../../store/bundle-store.ts';
import type { Engine } from '../engine.ts';

/** An upload that has waited longer than this is no longer what anyone expects to be deployed. */
const FRESH_FOR_MS = DAY_MS;

/** `inbox/shop/prod/any-name.zip` is for `shop/prod`, and `inbox/shop/any-name.zip` for `shop/default`. */
function stackOf(key: string): string {
  const [name = '', environment = DEFAULT_ENVIRONMENT] = key.slice(INBOX.length).split('/').slice(0, -1);
  return NAME_PATTERN.test(name) && NAME_PATTERN.test(environment) ? `${name}/${environment}` : '';
}

/** The same upload always makes the same request, so that it rolls out once however often it is noticed. */
export const requestFor = ({ key, versionId }: Upload): RolloutRequest => ({
  id: digestOf([key, versionId]).slice(0, 24),
  stack: stackOf(key),
  source: { kind: 'upload', key, versionId },
});

/** Starts a rollout for each upload that has none. Like any event, an upload's says only where to look. */
export async function collectUploads({ bundles, ledger, workflows, clock }: Engine): Promise<void> {
  const requests = (await bundles.uploads(INBOX))
    .filter(({ key, time }) => !key.endsWith('/') && clock.now() - Date.parse(time) < FRESH_FOR_MS)
    .sort((a, b) => a.time.localeCompare(b.time))
    .map(requestFor);
  const known = await ledger.rollouts(requests.map(({ id }) => id));
  for (const request of requests.filter((_, index) => !known[index])) await workflows.startRollout(request);
}
